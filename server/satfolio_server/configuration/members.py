"""Reads a configuration file's own members: external programs, and definitions."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from satfolio_server.catalog.members import Member, built_in_members, parse_member
from satfolio_server.catalog.solvers import External
from satfolio_server.errors import SettingsError

_SOLVER_KEYS = {"command": list, "complete": bool, "version": str}


def configured_members(solvers: Any, definitions: Any, file: str) -> tuple[Member, ...]:
    if not isinstance(solvers, dict):
        raise SettingsError(f"{file}: define each solver in a table such as [solvers.NAME]")
    if not isinstance(definitions, dict) or not all(isinstance(text, str) for text in definitions.values()):
        raise SettingsError(f'{file}: under [members], write lines such as NAME = "circuit > kissat(stable=0)"')
    for name in (*solvers, *definitions):
        if name in built_in_members() or (name in solvers and name in definitions):
            raise SettingsError(f"{file}: {name!r} is an embedded solver's name, or is defined twice")
        if not re.fullmatch(r"\w[\w.+-]*", name, re.ASCII):
            raise SettingsError(f"{file}: {name!r} is not a plain word")
    folder = Path(file).absolute().parent
    programs = {name: _external_solver(name, keys, folder, f"{file}: solvers.{name}") for name, keys in solvers.items()}
    members = [Member(name, program) for name, program in programs.items()]
    for name, definition in definitions.items():
        try:
            members.append(parse_member(name, definition, programs))
        except ValueError as error:
            raise SettingsError(f"{file}: members.{name}: {error}") from None
    return tuple(members)


def _external_solver(name: str, definition: Any, folder: Path, origin: str) -> External:
    if (
        not isinstance(definition, dict)
        or not all(isinstance(value, _SOLVER_KEYS.get(key, ())) for key, value in definition.items())
        or not definition.get("command")
    ):
        raise SettingsError(f"{origin} takes command (a list), and optionally complete (a boolean) and version (text)")
    program, *arguments = map(str, definition["command"])
    found = shutil.which(folder / os.path.expanduser(program) if "/" in program else program)
    if not found:
        raise SettingsError(f"{origin}: there is no executable program {program!r}")
    command = (os.path.abspath(found), *arguments)
    return External(name, command, definition.get("complete", True), definition.get("version", ""))
