"""Every setting's one declaration. Flags, `SATFOLIO_*` variables, TOML keys and help all come from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from satfolio_server.sizes import parse_size
from satfolio_server.solvers.catalog import EMBEDDED, Solver


def whole_number(text: str) -> int:
    if not text.strip().isdecimal() or int(text) >= 2**32:
        raise ValueError("expected a whole number from 0 to 4294967295")
    return int(text)


def positive_integer(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ValueError("expected a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise ValueError("expected a number of seconds above 0")
    return value


def address(text: str) -> str:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT")
    return text


def _variable_limit(text: str) -> int:
    if positive_integer(text) >= 2**28:
        raise ValueError(f"the solvers take at most {2**28 - 1}")
    return int(text)


def _log_level(text: str) -> str:
    if text.lower() not in ("debug", "info", "warning", "error"):
        raise ValueError("expected debug, info, warning or error")
    return text.lower()


@dataclass(frozen=True)
class Declaration:
    parse: Callable[[str], Any]
    placeholder: str
    default: str
    help: str
    daemon_only: bool = False


def _setting(parse: Callable[[str], Any], placeholder: str, default: str, help: str, **flags: bool) -> Any:
    """A default in parentheses is worked out at run time, and stands as None until then."""
    value = None if default.startswith("(") else parse(default)
    return field(default=value, metadata={"declaration": Declaration(parse, placeholder, default, help, **flags)})


@dataclass(frozen=True)
class Settings:
    listen: str = _setting(
        address, "HOST:PORT", "127.0.0.1:50051", "Where to listen; port 0 takes a free one", daemon_only=True
    )
    bundle: Path | None = _setting(Path, "FILE", "(the shipped one)", "The trained portfolio")
    workers: int | None = _setting(positive_integer, "N", "(all usable cores)", "Cores to keep busy")
    memory_limit: int | None = _setting(
        parse_size, "SIZE", "(3/4 of the total, divided by the workers)", "Memory for each solver"
    )
    memory_total: int | None = _setting(
        parse_size, "SIZE", "(most of the usable memory)", "Memory for all solvers and formulas together"
    )
    default_timeout: float = _setting(
        seconds, "S", "300", "Seconds for a request that gives no timeout", daemon_only=True
    )
    max_timeout: float = _setting(seconds, "S", "86400", "Longer timeouts are cut to this", daemon_only=True)
    max_upload: int = _setting(parse_size, "SIZE", "16G", "The largest upload", daemon_only=True)
    max_unpacked: int = _setting(parse_size, "SIZE", "16G", "The largest formula text, once unpacked")
    max_variables: int = _setting(_variable_limit, "N", str(2**27), "The highest variable number")
    log_level: str = _setting(_log_level, "LEVEL", "info", "debug, info, warning or error", daemon_only=True)
    solvers: dict[str, Solver] = field(default_factory=lambda: {solver.name: solver for solver in EMBEDDED})
    """The embedded ones, and those of the configuration file's `[solvers.NAME]` tables."""


DECLARATIONS: dict[str, Declaration] = {
    setting.name: setting.metadata["declaration"] for setting in fields(Settings) if setting.metadata
}


def flag_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def variable_name(setting: str) -> str:
    return "SATFOLIO_" + setting.upper()
