"""Has a worker parse an input into a memory file, once for everything that follows."""

import contextlib
import math
import os
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.settings import Settings
from satfolio_server.tasks.orders import Parse

_ATTEMPTS = 3


@dataclass(frozen=True)
class Parsed:
    file: HeldFile
    shape: Shape


async def parse(
    runtime: Runtime, settings: Settings, upload: int, source: Source, stack: contextlib.ExitStack, trace: Trace
) -> Parsed:
    """The caller holds a core. The formula lives until `stack` unwinds."""
    # While it is being written, the file counts against the parsing worker's own limit.
    room = min(runtime.ledger.worker_limit, runtime.ledger.file_room)
    task = Parse(source, Limits(settings.max_variables, settings.max_unpacked, room))
    start = _position(upload)
    for _ in range(_ATTEMPTS):
        target = stack.enter_context(runtime.file())
        with runtime.job(task, upload, target.descriptor) as job:
            outcome = await trace.run(Stage.PARSE, "", job, math.inf)
        if isinstance(outcome, Shape):
            target.count(outcome.stored_bytes)
            return Parsed(target, outcome)
        assert isinstance(outcome, Failure)
        target.close()
        if outcome.out_of_memory:
            raise LimitError("reading the formula needs more memory than a worker has (memory-limit)")
        if start is None:
            break
        os.lseek(upload, start, os.SEEK_SET)
    raise OverloadError(f"the worker that was reading the formula failed: {trace.steps[-1].detail}")


def _position(file: int) -> int | None:
    """None for a pipe, which can be read only once."""
    try:
        return os.lseek(file, 0, os.SEEK_CUR)
    except OSError:
        return None
