"""The record of a request's steps, including the one that its deadline interrupts."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from satfolio_client.results import End, Progress, Stage, Step
from satfolio_server.runtime.lease import CoreLease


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

    def begin(self, stage: Stage, name: str, lease: CoreLease | None) -> None:
        self._stage, self._running[name] = stage, lease

    def end(self, step: Step) -> None:
        del self._running[step.name]
        self.steps.append(step)

    def split_off_parsing(self, seconds: float, position: int) -> None:
        """The last step parsed for itself. Its parsing becomes a step at `position`, where it began."""
        last = self.steps[-1]
        own, own_cpu = max(0.0, last.seconds - seconds), max(0.0, last.cpu_seconds - seconds)
        self.steps[-1] = replace(last, seconds=own, cpu_seconds=own_cpu)
        self.steps.insert(position, Step(Stage.PARSE, "", End.FINISHED, seconds, last.cpu_seconds - own_cpu))

    @contextlib.contextmanager
    def waiting(self, stage: Stage) -> Iterator[None]:
        """For a stage that runs no task."""
        self._stage, started, end = stage, time.monotonic(), End.TIME_UP
        try:
            yield
            end = End.FINISHED
        finally:
            self.steps.append(Step(stage, "", end, time.monotonic() - started))
