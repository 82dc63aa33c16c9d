"""The record of a request's steps, including the one that its deadline interrupts."""

import contextlib
import time
from collections.abc import Iterator

from satfolio_client.results import End, Stage, Step
from satfolio_server.engine.endings import end_of
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.job import Job, Paused, Value


class Trace:
    def __init__(self) -> None:
        self.steps: list[Step] = []

    @contextlib.contextmanager
    def waiting(self, stage: Stage) -> Iterator[None]:
        """For a stage that runs no job."""
        started, end = time.monotonic(), End.TIME_UP
        try:
            yield
            end = End.FINISHED
        finally:
            self.steps.append(Step(stage, "", end, time.monotonic() - started))

    async def run(self, stage: Stage, name: str, job: Job[Value], until: float) -> Value | Failure | Paused:
        started, cpu_before = time.monotonic(), job.usage.cpu_seconds
        outcome: Value | Failure | Paused = Paused.PAUSED
        try:
            outcome = await job.run(until)
            return outcome
        finally:
            seconds, cpu_seconds = time.monotonic() - started, max(0.0, job.usage.cpu_seconds - cpu_before)
            detail = outcome.detail if isinstance(outcome, Failure) else ""
            self.steps.append(Step(stage, name, end_of(outcome), seconds, cpu_seconds, job.usage.memory_bytes, detail))
