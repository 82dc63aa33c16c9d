"""Has a worker parse an input into a sealed memory file, once for everything that follows."""

import math
import os
from typing import Self

from satfolio_client.results import Stage
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.slices import run_slice
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError, StateError
from satfolio_server.formula.shape import Encoding, Limits, Shape, Source, stored_shape
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Parse
from satfolio_server.text.sizes import KIB

_ATTEMPTS = 3
_SMALL_BYTES = 160 * KIB
_PLAIN_STARTS = b"pc-0123456789 \n"
"""No compressed format begins so."""


def limits_of(runtime: Runtime, settings: Settings) -> Limits:
    return Limits(settings.max_variables, settings.max_unpacked, runtime.ledger.file_room, settings.max_expansion)


def is_small(text: bytes, source: Source) -> bool:
    """Whether parsing it takes about a millisecond at most, so that it had better travel inside its task."""
    is_plain = source.encoding is Encoding.LITERALS or text[:1] in _PLAIN_STARTS
    return is_plain and len(text) + 8 * len(source.assumptions) <= _SMALL_BYTES


class Input:
    """A formula on its way from an upload, an open file or a small text into `file`."""

    def __init__(self, runtime: Runtime, settings: Settings, upload: HeldFile | int | bytes, source: Source) -> None:
        self.file = runtime.file()
        self._runtime = runtime
        self._upload = upload
        self._shape: Shape | None = None
        text, start = (upload, 0) if isinstance(upload, bytes) else (None, _position(self._files()[0]))
        self._is_pipe = start is None
        self.task = Parse(source, limits_of(runtime, settings), start or 0, text)

    @property
    def shape(self) -> Shape | None:
        """None until some worker has run `task` to its end."""
        self._shape = self._shape or stored_shape(self.file.descriptor)
        return self._shape

    async def parse(self, trace: Trace, lease: CoreLease | None = None) -> Shape:
        """Run `task`, unless a solver already did. The formula then takes the upload's place in the ledger."""
        for _ in range(1 if self._is_pipe else _ATTEMPTS):
            if self.shape:
                break
            with self._runtime.execution(self.task, *self._files(), outputs=[self.file.descriptor]) as execution:
                # A second start would read only the rest of a pipe, so this one is never paused or evicted.
                outcome = await run_slice(execution, math.inf, None if self._is_pipe else lease, trace, Stage.PARSE, "")
            if isinstance(outcome, Failure) and outcome.out_of_memory:
                raise LimitError("reading the formula needs more memory than a worker has (memory-limit)")
        if not (shape := self.shape):
            raise StateError(f"the worker that was reading the formula failed: {trace.steps[-1].detail}")
        self._close_upload()
        self.file.count(shape.stored_bytes)
        return shape

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_upload()
        self.file.close()

    def _files(self) -> list[int]:
        upload = self._upload
        return [] if isinstance(upload, bytes) else [upload if isinstance(upload, int) else upload.descriptor]

    def _close_upload(self) -> None:
        if isinstance(self._upload, HeldFile):
            self._upload.close()


def _position(file: int) -> int | None:
    """None for a pipe, which can be read only once."""
    try:
        return os.lseek(file, 0, os.SEEK_CUR)
    except OSError:
        return None
