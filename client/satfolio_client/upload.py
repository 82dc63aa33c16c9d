"""Turns whatever the caller has into the messages of one request."""

import array
import io
import itertools
import math
import os
import sys
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from satfolio_client.errors import InvalidInput
from satfolio_client.v1 import satfolio_pb2 as pb

Formula = os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Iterable[Iterable[int]]
"""A path to DIMACS, DIMACS itself (both plain or compressed), a binary file, or clauses."""

CHUNK_BYTES = 1 << 20
_GRACE_SECONDS = 10.0
"""The daemon answers UNKNOWN at the timeout. One that is silent for this much longer is given up."""
_LONGEST_DEADLINE = 1e7


class Upload:
    """Reads the first chunk at once, to know whether the formula fits in one message."""

    def __init__(
        self, formula: Formula, timeout: float | None, solver: str | None, relaxed: bool, variables: int
    ) -> None:
        if timeout is not None and not 0 < timeout < math.inf:
            raise InvalidInput(f"the timeout must be a number of seconds above 0, not {timeout}")
        if not 0 <= variables < 2**31:
            raise InvalidInput(f"the number of variables cannot be {variables}")
        encoding, self._blocks = _encode(formula)
        self._options = pb.Options(
            encoding=encoding, timeout_seconds=timeout, solver=solver, relaxed=relaxed, variables=variables
        )
        self._first = list(itertools.islice(self._blocks, 2))
        self.deadline = None if timeout is None else min(timeout + _GRACE_SECONDS, _LONGEST_DEADLINE)
        self.read_error: Exception | None = None
        """What cut `chunks` short. gRPC would hide it, so the client raises it in place of the daemon's refusal."""

    def as_one_message(self) -> pb.SolveRequest | None:
        return pb.SolveRequest(options=self._options, formula=b"".join(self._first)) if len(self._first) < 2 else None

    def chunks(self) -> Iterator[pb.Chunk]:
        yield pb.Chunk(options=self._options)
        size = 0
        try:
            for block in itertools.chain(self._first, self._blocks):
                size += len(block)
                yield pb.Chunk(data=block)
        except Exception as error:
            self.read_error = error
        else:
            yield pb.Chunk(size=size)


def _encode(formula: Formula) -> tuple[pb.Encoding, Iterator[bytes]]:
    if isinstance(formula, str | io.TextIOBase):
        raise TypeError("pass Path(name) for a file, text.encode() for DIMACS, or a file opened with 'rb'")
    if isinstance(formula, os.PathLike):
        return pb.ENCODING_DIMACS, _blocks_of_path(formula)
    if isinstance(formula, bytes | bytearray | memoryview):
        return pb.ENCODING_DIMACS, _blocks_of_file(io.BytesIO(formula))
    if hasattr(formula, "read"):
        return pb.ENCODING_DIMACS, _blocks_of_file(formula)  # type: ignore[arg-type]
    return pb.ENCODING_LITERALS, _blocks_of_clauses(formula)


def _blocks_of_path(path: os.PathLike[str]) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from _blocks_of_file(file)


def _blocks_of_file(file: BinaryIO) -> Iterator[bytes]:
    while block := file.read(CHUNK_BYTES):
        yield block


def _blocks_of_clauses(clauses: Iterable[Iterable[int]]) -> Iterator[bytes]:
    remaining = iter(clauses)
    while True:
        literals: list[int] = []
        count = 0
        try:
            for clause in remaining:
                literals.extend(clause)
                literals.append(0)
                count += 1
                if 4 * len(literals) >= CHUNK_BYTES:
                    break
            words = array.array("i", literals)
        except (TypeError, OverflowError) as error:
            raise InvalidInput(f"a clause must be a sequence of 32-bit integers: {error}") from error
        if literals.count(0) != count:
            raise InvalidInput("0 is not a literal; leave it off the end of each clause")
        if not count:
            return
        if sys.byteorder == "big":
            words.byteswap()
        yield from _blocks_of_file(io.BytesIO(words))
