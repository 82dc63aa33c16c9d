"""Turns a formula into the messages of one request, again at each retry."""

import itertools
import os
import threading
from collections.abc import Iterator

from satfolio_client.reading import CHUNK_BYTES, Deadline, Formula, blocks_of
from satfolio_client.v1 import satfolio_pb2 as pb

_MOST_BYTES_KEPT = 64 * CHUNK_BYTES


class Upload:
    """Reads up to the second chunk at once, to know whether the formula fits in one message."""

    def __init__(self, formula: Formula, deadline: Deadline) -> None:
        self.read_error: Exception | None = None
        """What cut `chunks` short. gRPC would hide it, so the client raises it in place of the daemon's refusal."""
        self._deadline = deadline
        self._blocks = blocks_of(formula, deadline)
        self._kept: list[bytes] = []
        self._blocks_read = self._bytes_read = 0
        while self._bytes_read <= CHUNK_BYTES and self._read_on():
            pass
        self.whole = b"".join(self._kept) if self._bytes_read <= CHUNK_BYTES else None
        is_stored = isinstance(formula, bytes) or (isinstance(formula, os.PathLike) and os.path.isfile(formula))
        self._stored = formula if is_stored and self.whole is None else None
        self._attempt = 0
        self._one_reader = threading.Lock()  # gRPC's thread of the last attempt may still be reading.

    @property
    def can_repeat(self) -> bool:
        """What can be read only once is kept for a retry, up to a size."""
        return self._stored is not None or self._bytes_read < _MOST_BYTES_KEPT

    def chunks(self, options: pb.Options) -> Iterator[pb.Chunk]:
        self._attempt += 1
        if self._stored is None:
            return self._chunks(options, self._replayed(self._attempt))
        first_time = self._attempt == 1
        return self._chunks(
            options,
            itertools.chain(self._kept, self._blocks) if first_time else blocks_of(self._stored, self._deadline),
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
        if block and self._bytes_read < _MOST_BYTES_KEPT:
            self._kept.append(block)
        self._bytes_read += len(block)
        return block


class _Superseded(Exception):
    pass
