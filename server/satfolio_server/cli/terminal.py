"""Input and output that subcommands share."""

import contextlib
import enum
import json
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from satfolio_server.engine.opening import open_formula


def open_input(name: str) -> contextlib.AbstractContextManager[BinaryIO]:
    return contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open_formula(Path(name))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"satfolio: warning: {warning}", file=sys.stderr)


def complain(error: Exception) -> None:
    print(f"satfolio: {describe_error(error)}", file=sys.stderr)


def describe_error(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def to_json(value: Any) -> str:
    return json.dumps(value, default=lambda item: item.name if isinstance(item, enum.Enum) else vars(item))


def print_table(rows: Sequence[Sequence[str]], prefix: str = "") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(prefix + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
