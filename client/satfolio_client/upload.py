"""Turns whatever the caller has into the messages of one request, again at each retry."""

import io
import itertools
import os
import threading
from collections.abc import Iterator
from typing import BinaryIO

from satfolio_client.literals import Clauses, packed_blocks
from satfolio_client.v1 import satfolio_pb2 as pb

Formula = os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | Clauses
"""A path to DIMACS, DIMACS itself (both plain or compressed), a binary file, or clauses."""

CHUNK_BYTES = 1 << 20
_MOST_BLOCKS_KEPT = 64


class Upload:
    """Reads the first chunks at once, to know whether the formula fits in one message."""

    def __init__(self, formula: Formula) -> None:
        self.encoding, self._blocks = _encode(formula)
        self.read_error: Exception | None = None
        """What cut `chunks` short. gRPC would hide it, so the client raises it in place of the daemon's refusal."""
        self._kept = list(itertools.islice(self._blocks, 2))
        self.whole = b"".join(self._kept) if len(self._kept) < 2 else None
        is_stored = isinstance(formula, bytes) or (isinstance(formula, os.PathLike) and os.path.isfile(formula))
        self._stored = formula if is_stored and self.whole is None else None
        self._blocks_read = len(self._kept)
        self._attempt = 0
        self._one_reader = threading.Lock()  # gRPC's thread of the last attempt may still be reading.

    @property
    def can_repeat(self) -> bool:
        """What can be read only once is kept for a retry, up to a size."""
        return self._stored is not None or self._blocks_read < _MOST_BLOCKS_KEPT

    def chunks(self, options: pb.Options) -> Iterator[pb.Chunk]:
        self._attempt += 1
        if self._stored is None:
            return self._chunks(options, self._replayed(self._attempt))
        first_time = self._attempt == 1
        return self._chunks(
            options, itertools.chain(self._kept, self._blocks) if first_time else _encode(self._stored)[1]
        )

    def _chunks(self, options: pb.Options, blocks: Iterator[bytes]) -> Iterator[pb.Chunk]:
        yield pb.Chunk(options=options)
        size = 0
        try:
            for block in blocks:
                size += len(block)
                yield pb.Chunk(data=block)
        except _Superseded:
            return
        except Exception as error:
            self.read_error = error
        if not self.read_error:
            yield pb.Chunk(size=size)

    def _replayed(self, attempt: int) -> Iterator[bytes]:
        for position in itertools.count():
            with self._one_reader:
                if attempt != self._attempt:
                    raise _Superseded
                if position < self._blocks_read:
                    block = self._kept[position]
                elif not (block := self._read_on()):
                    return
            yield block

    def _read_on(self) -> bytes:
        try:
            block = next(self._blocks, b"")
        except Exception as error:  # Under the lock, so that no later attempt takes this for the end.
            self.read_error = error
            raise
        self._blocks_read += bool(block)
        if block and len(self._kept) < _MOST_BLOCKS_KEPT:
            self._kept.append(block)
        return block


class _Superseded(Exception):
    pass


def _encode(formula: Formula) -> tuple[pb.Encoding, Iterator[bytes]]:
    if isinstance(formula, str | io.TextIOBase):
        raise TypeError("pass Path(name) for a file, text.encode() for DIMACS, or a file opened with 'rb'")
    if isinstance(formula, bytes | bytearray | memoryview):
        return pb.ENCODING_DIMACS, _blocks_of_file(io.BytesIO(formula))
    if isinstance(formula, os.PathLike):
        return pb.ENCODING_DIMACS, _blocks_of_path(formula)
    if hasattr(formula, "read"):
        return pb.ENCODING_DIMACS, _blocks_of_file(formula)  # type: ignore[arg-type]
    return pb.ENCODING_LITERALS, (part for block in packed_blocks(formula) for part in in_chunks(block))


def in_chunks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))


def _blocks_of_path(path: os.PathLike[str]) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from _blocks_of_file(file)


def _blocks_of_file(file: BinaryIO) -> Iterator[bytes]:
    while block := file.read(CHUNK_BYTES):
        yield block
