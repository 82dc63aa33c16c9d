"""The record of a request's steps, including the one that its deadline interrupts."""

import contextlib
import time
from collections.abc import Iterator

from satfolio_client.results import End, Progress, Stage, Step
from satfolio_server.engine.endings import end_of
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.execution import Execution, Paused, Value
from satfolio_server.runtime.failure import Failure


class Trace:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._started = time.monotonic()
        self._stage = Stage.UPLOAD
        self._running: dict[str, CoreLease | None] = {}

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def progress(self) -> Progress:
        names = [name for name, lease in self._running.items() if not lease or lease.is_held]
        stage = Stage.QUEUE if self._running and not names else self._stage
        return Progress(self.seconds, stage, tuple(filter(None, names)))

    def passed(self, stage: Stage) -> None:
        self.steps.append(Step(stage, "", End.FINISHED, 0.0))

    def split_off_parsing(self, seconds: float) -> None:
        """The last step parsed for itself."""
        last = self.steps.pop()
        own, own_cpu = max(0.0, last.seconds - seconds), max(0.0, last.cpu_seconds - seconds)
        parse = Step(Stage.PARSE, "", End.FINISHED, seconds, last.cpu_seconds - own_cpu)
        self.steps += parse, Step(last.stage, last.name, last.end, own, own_cpu, last.memory_bytes)

    @contextlib.contextmanager
    def waiting(self, stage: Stage) -> Iterator[None]:
        """For a stage that runs no job."""
        self._stage, started, end = stage, time.monotonic(), End.TIME_UP
        try:
            yield
            end = End.FINISHED
        finally:
            self.steps.append(Step(stage, "", end, time.monotonic() - started))

    async def run(
        self, stage: Stage, name: str, execution: Execution[Value], until: float, lease: CoreLease | None
    ) -> Value | Failure | Paused:
        """Time in which the job made way for other requests becomes one queue step before it."""
        started, cpu_before, waited_before = (
            time.monotonic(),
            execution.usage.cpu_seconds,
            lease.waited if lease else 0.0,
        )
        self._stage, self._running[name] = stage, lease
        outcome: Value | Failure | Paused = Paused.PAUSED
        try:
            outcome = await execution.run(until, lease)
            return outcome
        finally:
            del self._running[name]
            if waited := (lease.waited if lease else 0.0) - waited_before:
                self.steps.append(Step(Stage.QUEUE, "", End.FINISHED, waited))
            seconds, cpu_seconds = (
                time.monotonic() - started - waited,
                max(0.0, execution.usage.cpu_seconds - cpu_before),
            )
            detail = outcome.detail if isinstance(outcome, Failure) else ""
            self.steps.append(
                Step(stage, name, end_of(outcome), seconds, cpu_seconds, execution.usage.memory_bytes, detail)
            )
