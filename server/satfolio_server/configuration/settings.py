"""Every setting's one declaration. Flags, `SATFOLIO_*` variables, TOML keys and help all come from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satfolio_server.text.sizes import parse_size

if TYPE_CHECKING:
    from satfolio_server.catalog.members import Member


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


def _address_or_socket(text: str) -> str:
    try:
        return text if text.startswith("unix:") and text.removeprefix("unix:").strip("/") else address(text)
    except ValueError:
        raise ValueError("expected HOST:PORT or unix:PATH") from None


def _file_mode(text: str) -> int:
    if len(digits := text.removeprefix("0")) != 3 or not set(digits) <= set("01234567"):
        raise ValueError("expected three octal digits, as for chmod")
    return int(digits, 8)


def _variable_limit(text: str) -> int:
    if positive_integer(text) >= 2**28:
        raise ValueError(f"the solvers take at most {2**28 - 1}")
    return int(text)


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise ValueError("expected true or false")
    return text.lower() in ("true", "1")


def _log_level(text: str) -> str:
    if text.lower() not in ("debug", "info", "warning", "error"):
        raise ValueError("expected debug, info, warning or error")
    return text.lower()


@dataclass(frozen=True, eq=False, repr=False)
class Declaration:
    parse: Callable[[str], Any]
    placeholder: str
    """Empty for a switch."""
    default: str
    help: str
    daemon_only: bool = False


def _setting(parse: Callable[[str], Any], placeholder: str, default: str, help: str, **flags: bool) -> Any:
    """A default in parentheses is worked out at run time, and stands as None until then."""
    value = None if default.startswith("(") else parse(default)
    return field(default=value, metadata={"declaration": Declaration(parse, placeholder, default, help, **flags)})


def _daemon(parse: Callable[[str], Any], placeholder: str, default: str, help: str) -> Any:
    return _setting(parse, placeholder, default, help, daemon_only=True)


@dataclass(frozen=True, repr=False)
class Settings:
    listen: str = _daemon(
        _address_or_socket, "ADDRESS", "127.0.0.1:50051", "HOST:PORT or unix:PATH; port 0 takes a free one"
    )
    socket_mode: int = _daemon(
        _file_mode, "MODE", "600", "Who may use a Unix socket, as for chmod; 660 lets the group in"
    )
    bundle: Path | None = _setting(Path, "FILE", "(the shipped one)", "The trained portfolio")
    state_dir: Path | None = _daemon(Path, "DIR", "(none)", "Where jobs and pushed bundles are kept")
    workers: int | None = _setting(positive_integer, "N", "(all usable cores)", "Cores to keep busy")
    memory_limit: int | None = _setting(
        parse_size, "SIZE", "(3/4 of the total, divided by the workers)", "Memory for each solver"
    )
    memory_total: int | None = _setting(
        parse_size, "SIZE", "(most of the usable memory)", "Memory for all solvers and formulas together"
    )
    default_timeout: float = _daemon(seconds, "S", "300", "Seconds for a request that gives no timeout")
    max_timeout: float = _daemon(seconds, "S", "86400", "Longer timeouts are cut to this")
    stall_timeout: float = _daemon(seconds, "S", "10", "A transfer that is silent for this long is given up")
    drain_timeout: float = _daemon(seconds, "S", "20", "Seconds that running work gets after SIGTERM")
    max_queue: int = _daemon(whole_number, "N", "1024", "Requests and sessions to hold, beyond one for each worker")
    max_queue_bytes: int | None = _daemon(
        parse_size, "SIZE", "(the memory that solvers leave)", "Uploads are put off while formulas hold this much"
    )
    max_upload: int = _daemon(parse_size, "SIZE", "16G", "The largest upload, and the most clauses of a session")
    max_unpacked: int = _setting(parse_size, "SIZE", "16G", "The largest formula text, once unpacked")
    max_expansion: int = _setting(positive_integer, "N", "200", "The highest compression ratio, past 128M of text")
    max_variables: int = _setting(_variable_limit, "N", str(2**27), "The highest variable number")
    max_proof: int = _setting(parse_size, "SIZE", "4G", "The largest proof; at most a quarter of memory-limit")
    require_check: bool = _daemon(_switch, "", "false", "Every UNSAT is checked, whether or not the request asks")
    max_jobs: int = _daemon(positive_integer, "N", "10000", "Jobs to keep; the oldest finished ones make way")
    job_space: int = _daemon(parse_size, "SIZE", "32G", "Disk for the formulas and results of jobs")
    job_retention: float = _daemon(seconds, "S", "604800", "Seconds for which a finished job is kept")
    tls_cert: Path | None = _daemon(Path, "FILE", "(none)", "The daemon's certificate chain, in PEM; turns TLS on")
    tls_key: Path | None = _daemon(Path, "FILE", "(none)", "The private key of tls-cert, in PEM")
    tls_client_ca: Path | None = _daemon(Path, "FILE", "(none)", "Callers need a certificate from these authorities")
    tls_by_proxy: bool = _daemon(_switch, "", "false", "A proxy provides TLS, so tokens may arrive without it")
    callers: Path | None = _daemon(Path, "FILE", "(none)", "A TOML file of callers, their credentials and rights")
    allow_anonymous: bool = _daemon(_switch, "", "false", "Anyone who can connect may solve")
    health_listen: str | None = _daemon(
        _address_or_socket, "ADDRESS", "(none)", "Also serve gRPC health here, without TLS"
    )
    metrics_listen: str | None = _daemon(address, "HOST:PORT", "(none)", "Serve Prometheus metrics here, over HTTP")
    log_level: str = _daemon(_log_level, "LEVEL", "info", "Log from this level up: debug, info, warning or error")
    sample_dir: Path | None = _daemon(Path, "DIR", "(none)", "Keep a sample of the formulas here, for training")
    sample_count: int = _daemon(positive_integer, "N", "500", "The most formulas in the sample")
    sample_space: int = _daemon(parse_size, "SIZE", "1G", "Disk for the sample")
    configured: tuple["Member", ...] = ()
    """From the configuration file's `[solvers.NAME]` tables and its `[members]`."""

    @property
    def members(self) -> dict[str, "Member"]:
        from satfolio_server.catalog.members import built_in_members  # A call to a daemon starts sooner without it.

        return {**built_in_members(), **{member.name: member for member in self.configured}}


DECLARATIONS: dict[str, Declaration] = {
    setting.name: setting.metadata["declaration"] for setting in fields(Settings) if setting.metadata
}


def flag_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def variable_name(setting: str) -> str:
    return "SATFOLIO_" + setting.upper()
