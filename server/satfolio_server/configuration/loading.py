"""Gathers settings. A flag beats a variable, which beats the configuration file, which beats the default."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from satfolio_server.configuration.settings import DECLARATIONS, Settings, flag_name, variable_name
from satfolio_server.errors import SettingsError
from satfolio_server.solvers.catalog import External

_SOLVER_KEYS = {"command": list, "complete": bool, "version": str}


def load_settings(flags: Mapping[str, Any], environment: Mapping[str, str]) -> Settings:
    file = flags.get("config") or environment.get(variable_name("config"))
    table = {key.replace("-", "_"): value for key, value in read_toml(Path(file)).items()} if file else {}
    folder = Path(file or "").absolute().parent
    solvers = Settings().solvers
    definitions = table.pop("solvers", {})
    if not isinstance(definitions, dict):
        raise SettingsError(f"{file}: define each solver in a table such as [solvers.NAME]")
    for name, definition in definitions.items():
        if name in solvers or not re.fullmatch(r"\w[\w.+-]*", name, re.ASCII):
            raise SettingsError(f"{file}: {name!r} is an embedded solver's name, or not a plain word")
        solvers[name] = _external_solver(name, definition, folder, f"{file}: solvers.{name}")
    if unknown := table.keys() - DECLARATIONS.keys():
        raise SettingsError(f"{file}: unknown key {min(unknown)!r}; the keys are {', '.join(DECLARATIONS)}")
    table |= {name: folder / str(value) for name, value in table.items() if DECLARATIONS[name].parse is Path}

    values = {}
    for name, declaration in DECLARATIONS.items():
        sources = {
            flag_name(name): flags.get(name),
            variable_name(name): environment.get(variable_name(name)) or None,
            f"{file}: {name}": table.get(name),
        }
        for origin, given in sources.items():
            if given is not None and name not in values:
                try:
                    values[name] = declaration.parse(str(given))
                except ValueError as error:
                    raise SettingsError(f"{origin} is {given!r}: {error}") from None
    return Settings(solvers=solvers, **values)


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib  # Most commands have no file, and start sooner without it.

    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{file}: {error}") from None


def _external_solver(name: str, definition: Any, folder: Path, origin: str) -> External:
    import shutil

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
