"""One task in one worker, run in slices: paused when a slice ends, and continued if it gets another."""

import asyncio
import enum
import math
import signal
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, Self, TypeVar, cast

from satfolio_server.errors import UserError
from satfolio_server.runtime import accounting, linux
from satfolio_server.runtime.failure import Failure, describe_exit
from satfolio_server.runtime.ledger import Ledger
from satfolio_server.runtime.messages import Done, Loaded, Order, Task, Usage
from satfolio_server.runtime.pool import Pool, Worker
from satfolio_server.sizes import MIB

Value = TypeVar("Value")

# What even a tiny paused worker holds: page tables, and the inherited pages that it has copied.
_WORKER_OVERHEAD = 8 * MIB


class Paused(enum.Enum):
    PAUSED = enum.auto()


class Job(Generic[Value]):
    def __init__(self, pool: Pool, ledger: Ledger, task: Task[Value], files: Sequence[int]) -> None:
        self.usage = Usage()
        """Since the task last started, which it does again after an eviction."""
        self.load_seconds: float | None = None
        self._pool = pool
        self._ledger = ledger
        self._task = task
        self._files = files
        self._worker: Worker | None = None
        self._done: Done | None = None
        self._stopped = False
        self._wakeup: asyncio.Future[None] | None = None

    async def run(self, until: float) -> Value | Failure | Paused:
        """Run until the task ends or has had `until` seconds in all. The task's UserError is raised here."""
        self._ledger.run(self)
        worker = self._worker or await self._start()
        self._signal(signal.SIGCONT)
        earlier, resumed = self.usage.seconds, time.monotonic()
        try:
            await self._wait(worker, until - earlier)
        finally:
            self.usage = replace(self.usage, seconds=earlier + time.monotonic() - resumed)
            if not self._done and worker.channel.is_open:
                self._pause(worker)
        if done := self._done:
            # The worker's own clock is the finer one, but it also runs during pauses.
            seconds = min(self.usage.seconds, done.usage.seconds)
            self.usage = Usage(seconds, done.usage.cpu_seconds, max(self.usage.memory_bytes, done.usage.memory_bytes))
            self.close()
            if isinstance(done.result, UserError):
                raise done.result
            return cast("Value | Failure", done.result)
        return Paused.PAUSED if worker.channel.is_open else await self._autopsy(worker)

    def evict(self) -> None:
        self.close()
        self.usage = Usage()

    def close(self) -> None:
        self._ledger.forget(self)
        if self._worker and self._done and self._done.reusable and self._worker.channel.is_open:
            self._signal(signal.SIGCONT)
            self._worker.cpu_seconds += self._done.usage.cpu_seconds
            self._pool.give_back(self._worker)
        elif self._worker:
            self._pool.retire(self._worker, self._task.spawns)
        self._worker, self._done, self._stopped = None, None, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _start(self) -> Worker:
        worker = self._worker = await self._pool.take()
        self.usage, self.load_seconds = Usage(), None
        worker.channel.listener = self._on_message
        worker.channel.send(Order(self._task, self._ledger.worker_limit), self._files)
        return worker

    async def _wait(self, worker: Worker, seconds: float) -> None:
        if self._done or not worker.channel.is_open:
            return
        loop = asyncio.get_running_loop()
        self._wakeup = loop.create_future()
        timer = loop.call_later(seconds, self._wake) if math.isfinite(seconds) else None
        try:
            await self._wakeup
        finally:
            if timer:
                timer.cancel()

    def _wake(self) -> None:
        if self._wakeup and not self._wakeup.done():
            self._wakeup.set_result(None)

    def _on_message(self, message: Loaded | Done | None) -> None:
        if isinstance(message, Loaded):
            self.load_seconds = message.seconds
            return
        self._done = message or self._done
        self._wake()

    def _signal(self, number: signal.Signals) -> None:
        if self._worker and self._stopped != (number == signal.SIGSTOP):
            self._stopped = number == signal.SIGSTOP
            linux.signal_group(self._worker.pid, number)
            if self._task.spawns:  # Some may have left the group.
                linux.signal_all(accounting.family(self._worker.pid, with_descendants=True), number)

    def _pause(self, worker: Worker) -> None:
        self._signal(signal.SIGSTOP)
        processes = accounting.family(worker.pid, self._task.spawns)
        memory = max(0, accounting.own_memory(processes) - worker.launcher.inherited_memory)
        cpu_seconds = max(0.0, accounting.cpu_seconds(processes) - worker.cpu_seconds)
        self.usage = Usage(self.usage.seconds, cpu_seconds, max(memory, self.usage.memory_bytes))
        self._ledger.pause(self, memory + _WORKER_OVERHEAD)
        worker.channel.poll()

    async def _autopsy(self, worker: Worker) -> Failure:
        cpu_seconds = accounting.cpu_seconds(accounting.family(worker.pid, False)) - worker.cpu_seconds
        self.usage = replace(self.usage, cpu_seconds=max(0.0, cpu_seconds))
        self._worker = None
        self.close()
        return describe_exit(*await asyncio.shield(self._pool.retire(worker, self._task.spawns)))
