"""Gathers settings. A flag beats a variable, which beats the configuration file, which beats the default."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from satfolio_server.configuration.settings import DECLARATIONS, Settings, flag_name, variable_name
from satfolio_server.errors import SettingsError


def load_settings(flags: Mapping[str, Any], environment: Mapping[str, str]) -> Settings:
    file = flags.get("config") or environment.get(variable_name("config"))
    table = {key.replace("-", "_"): value for key, value in read_toml(Path(file)).items()} if file else {}
    folder = Path(file or "").absolute().parent
    configured: tuple[Any, ...] = ()
    if "solvers" in table or "members" in table:
        from satfolio_server.configuration.members import configured_members

        configured = configured_members(table.pop("solvers", {}), table.pop("members", {}), str(file))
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
    return Settings(configured=configured, **values)


def read_toml(file: Path) -> dict[str, Any]:
    import tomllib  # Most commands have no file, and start sooner without it.

    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"{file}: {error}") from None
