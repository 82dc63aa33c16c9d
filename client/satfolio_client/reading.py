"""Reads a formula into blocks of bytes. A pipe or a generator may be slow, so reading heeds the call's deadline."""

import io
import math
import os
import select
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from satfolio_client.errors import InvalidInput
from satfolio_client.file_names import refusal_by_name
from satfolio_client.literals import Clauses, packed_blocks

Formula = os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Clauses
"""A path to DIMACS, DIMACS itself (both plain or compressed), a binary file, or clauses."""

CHUNK_BYTES = 1 << 20
_READ_BYTES = 1 << 18
"""A block is copied several times on its way, and one of this size stays in the processor's cache meanwhile."""
_POLL_MILLISECONDS = 50
_LONGEST_HOLD_SECONDS = 1.0
"""What a slow source has given is passed on after this long, since the daemon gives up on a silent upload."""


class OutOfTime(Exception):
    """The deadline passed before the formula was all read."""


@dataclass
class Deadline:
    at: float = math.inf
    """On the monotonic clock. Another thread may bring it forward, to stop the reading."""

    def check(self) -> None:
        if time.monotonic() >= self.at:
            raise OutOfTime


def is_dimacs(formula: Formula) -> bool:
    if isinstance(formula, str | io.TextIOBase):
        raise TypeError("pass Path(name) for a file, text.encode() for DIMACS, or a file opened with 'rb'")
    return isinstance(formula, bytes | bytearray | memoryview | os.PathLike) or hasattr(formula, "read")


def blocks_of(formula: Any, deadline: Deadline) -> Iterator[bytes]:
    if refusal := refusal_by_name(str(getattr(formula, "name", ""))):
        raise InvalidInput(refusal)
    if isinstance(formula, bytes | bytearray | memoryview):
        yield from in_chunks(bytes(formula))
    elif isinstance(formula, os.PathLike):
        with open(formula, "rb", buffering=0, opener=_open_without_waiting) as file:
            yield from _blocks_of_file(file, deadline)
    elif hasattr(formula, "read"):
        yield from _blocks_of_file(formula, deadline)
    else:
        for block in packed_blocks(_until(deadline, formula) if isinstance(formula, Iterator) else formula):
            yield from in_chunks(block)


def in_chunks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


def _open_without_waiting(path: str, flags: int) -> int:
    """Opening a named pipe would otherwise block until it has a writer."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def _until(deadline: Deadline, clauses: Iterator[Iterable[int]]) -> Iterator[Iterable[int]]:
    for clause in clauses:
        deadline.check()
        yield clause


def _blocks_of_file(file: Any, deadline: Deadline) -> Iterator[bytes]:
    block, since = bytearray(), time.monotonic()
    for part in _parts(file, deadline):
        block += part
        if len(block) >= _READ_BYTES or (block and time.monotonic() - since > _LONGEST_HOLD_SECONDS):
            yield bytes(block)
            block, since = bytearray(), time.monotonic()
    if block:
        yield bytes(block)


def _parts(file: Any, deadline: Deadline) -> Iterator[bytes]:
    """Whatever has arrived, which is nothing while a pipe is silent."""
    is_system_file = isinstance(getattr(file, "raw", file), io.FileIO)
    is_stored = stat.S_ISREG(os.fstat(file.fileno()).st_mode) if is_system_file else type(file) is io.BytesIO
    read, poll = file.read, None
    if is_system_file and not is_stored and hasattr(select, "poll"):
        read, poll = getattr(file, "read1", file.read), select.poll()  # `read` would wait for the full count.
        poll.register(file, select.POLLIN)
    while True:
        part = None if poll and not poll.poll(_POLL_MILLISECONDS) else read(_READ_BYTES)
        if part == b"":
            return
        if not is_stored:
            deadline.check()
        yield part or b""
