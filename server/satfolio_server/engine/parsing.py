"""Has a worker parse an input into a memory file, once for everything that follows."""

import contextlib
import math
import os
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Parse

_ATTEMPTS = 3
_SECONDS_TO_LOAD_A_WORD = 30e-9


@dataclass(frozen=True)
class Parsed:
    file: HeldFile
    shape: Shape

    @property
    def load_seconds(self) -> float:
        return _SECONDS_TO_LOAD_A_WORD * self.shape.length


def limits_of(runtime: Runtime, settings: Settings) -> Limits:
    return Limits(settings.max_variables, settings.max_unpacked, runtime.ledger.file_room, settings.max_expansion)


async def parse(
    runtime: Runtime,
    settings: Settings,
    upload: int,
    source: Source,
    stack: contextlib.ExitStack,
    trace: Trace,
    lease: CoreLease | None = None,
) -> Parsed:
    """The formula lives until `stack` unwinds."""
    is_pipe = (start := _position(upload)) is None
    task = Parse(source, limits_of(runtime, settings), start or 0)
    for _ in range(1 if is_pipe else _ATTEMPTS):
        target = stack.enter_context(runtime.file())
        with runtime.execution(task, upload, outputs=[target.descriptor]) as execution:
            # A second start would read only the rest of a pipe, so that job is never short of memory or paused.
            execution.needs_full_limit = is_pipe
            outcome = await trace.run(Stage.PARSE, "", execution, math.inf, None if is_pipe else lease)
        if isinstance(outcome, Shape):
            target.count(outcome.stored_bytes)
            return Parsed(target, outcome)
        assert isinstance(outcome, Failure)
        target.close()
        if outcome.out_of_memory:
            raise LimitError("reading the formula needs more memory than a worker has (memory-limit)")
    raise OverloadError(f"the worker that was reading the formula failed: {trace.steps[-1].detail}")


def _position(file: int) -> int | None:
    """None for a pipe, which can be read only once."""
    try:
        return os.lseek(file, 0, os.SEEK_CUR)
    except OSError:
        return None
