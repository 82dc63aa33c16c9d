"""One task in one worker, run in slices: paused when a slice ends, and continued if it gets another."""

import asyncio
import contextlib
import enum
import math
import os
import signal
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, Self, TypeVar, cast

from satfolio_server.errors import LimitError, UserError
from satfolio_server.runtime import accounting, linux
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.failure import Failure, describe_exit
from satfolio_server.runtime.handles import Worker
from satfolio_server.runtime.ledger import Ledger
from satfolio_server.runtime.messages import Done, Loaded, RunTask, Usage
from satfolio_server.runtime.pool import Pool
from satfolio_server.runtime.task import Task
from satfolio_server.text.sizes import MIB

Value = TypeVar("Value")

# What even a tiny paused worker holds: page tables, and the inherited pages that it has copied.
_WORKER_OVERHEAD = 8 * MIB


class Paused(enum.Enum):
    PAUSED = enum.auto()
    CUT_SHORT = enum.auto()
    """Paused before the end of its slice, because it was interrupted or lost its spare core."""


class Execution(Generic[Value]):
    """The task gets `files` and then `outputs`, which are memory files that it fills.

    An execution that `continues` keeps its worker after each result, so that `follow_with` can give the same worker
    another task. A session's solver stays warm that way.
    """

    def __init__(
        self,
        pool: Pool,
        ledger: Ledger,
        task: Task[Value],
        files: Sequence[int],
        outputs: Sequence[int] = (),
        continues: bool = False,
    ) -> None:
        self.usage = Usage()
        """Since the task last started, which it does again after an eviction."""
        self.load_seconds: float | None = None
        self.needs_full_limit = False
        """Unless set, the task may first get less than the memory limit, and start again if it fails with that."""
        self._pool = pool
        self._ledger = ledger
        self._task = task
        self._files = (*files, *outputs)
        self._outputs = outputs
        self._continues = continues
        self._limit = 0
        self._worker: Worker | None = None
        self._task_was_sent = False
        self._done: Done | None = None
        self._stopped = False
        self._interrupted = False
        self._wakeup: asyncio.Future[None] | None = None

    async def run(self, until: float, lease: CoreLease | None = None) -> Value | Failure | Paused:
        """Run until the task ends or has had `until` seconds in all. The task's UserError is raised here.

        If the lease is preempted, the task is paused until it has a core again. With a spare lease, the slice ends.
        """
        self._interrupted = False
        while True:
            if lease:
                await lease.take()
                lease.on_yield = self._wake
            outcome = await self._run_once(until, lease)
            if isinstance(outcome, Failure | LimitError) and self._limit < self._ledger.worker_limit:
                self.needs_full_limit = True
                self.evict()
            elif isinstance(outcome, UserError):
                raise outcome
            elif outcome is not Paused.PAUSED:
                return outcome
            elif not self._is_only_preempted(until, lease):
                return (
                    Paused.CUT_SHORT if self._interrupted or (lease and lease.spare and lease.must_yield) else outcome
                )

    def interrupt(self) -> None:
        """End the current slice early."""
        self._interrupted = True
        self._wake()

    def follow_with(self, task: Task[Value]) -> None:
        if self._task_was_sent:  # The last task was cut off, and its worker is still at it.
            self.close()
        self._task, self.usage = task, Usage()

    def evict(self) -> None:
        self.close()
        self.usage = Usage()
        for file in self._outputs:
            with contextlib.suppress(PermissionError):  # It is sealed.
                os.ftruncate(file, 0)

    def close(self) -> None:
        self._ledger.forget(self)
        is_clean = self._done and self._done.reusable and not self._continues
        if self._worker and is_clean and self._worker.channel.is_open:
            self._signal(signal.SIGCONT)
            self._pool.give_back(self._worker)
        elif self._worker:
            self._pool.retire(self._worker, self._task.spawns)
        self._worker, self._done, self._stopped, self._task_was_sent = None, None, False, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_only_preempted(self, until: float, lease: CoreLease | None) -> bool:
        return bool(
            lease and lease.must_yield and not (lease.spare or self._interrupted) and self.usage.seconds < until
        )

    async def _run_once(self, until: float, lease: CoreLease | None) -> Value | Failure | Paused | UserError:
        if not self._worker:
            self._limit = self._ledger.worker_limit if self.needs_full_limit else self._ledger.modest_limit()
        self._ledger.run(self, self._limit)
        worker = self._worker = self._worker or await self._pool.take()
        resumed = time.monotonic()  # Before the worker wakes: on a shared core it may run ahead of this process.
        if not self._task_was_sent:
            self.usage, self.load_seconds, self._task_was_sent = Usage(), None, True
            worker.channel.listener = self._on_message
            worker.channel.send(RunTask(self._task, self._limit, self._continues), self._files)
        self._signal(signal.SIGCONT)
        earlier = self.usage.seconds
        try:
            if not (self._interrupted or (lease and lease.must_yield)):
                await self._wait(worker, until - earlier)
        finally:
            self.usage = Usage(earlier + time.monotonic() - resumed, self.usage.cpu_seconds, self.usage.memory_bytes)
            if not self._done and worker.channel.is_open:
                self._pause(worker, self._is_only_preempted(until, lease))
        if self._done:
            return self._finish(worker, self._done)
        return Paused.PAUSED if worker.channel.is_open else await self._diagnose_exit(worker)

    def _finish(self, worker: Worker, done: Done) -> Value | Failure | UserError:
        # The worker's own clock is the finer one, but it also runs during pauses.
        seconds = min(self.usage.seconds, done.usage.seconds)
        self.usage = Usage(seconds, done.usage.cpu_seconds, max(self.usage.memory_bytes, done.usage.memory_bytes))
        if self._continues and done.reusable:
            self._done, self._task_was_sent = None, False
            self._ledger.pause(self, self.usage.memory_bytes + _WORKER_OVERHEAD)
        else:
            self.close()
        return cast("Value | Failure | UserError", done.result)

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
        if message and self._worker:
            self._done = message
            self._worker.cpu_seconds += message.usage.cpu_seconds
        self._wake()

    def _signal(self, number: signal.Signals) -> None:
        if self._worker and self._stopped != (number == signal.SIGSTOP):
            self._stopped = number == signal.SIGSTOP
            linux.signal_group(self._worker.pid, number)
            if self._task.spawns:  # Some may have left the group.
                linux.signal_all(accounting.family(self._worker.pid, with_descendants=True), number)

    def _pause(self, worker: Worker, preempted: bool) -> None:
        self._signal(signal.SIGSTOP)
        processes = accounting.family(worker.pid, self._task.spawns)
        memory = max(0, accounting.own_memory(processes) - worker.launcher.inherited_memory)
        cpu_seconds = max(0.0, accounting.cpu_seconds(processes) - worker.cpu_seconds)
        self.usage = Usage(self.usage.seconds, cpu_seconds, max(memory, self.usage.memory_bytes))
        written = sum(os.fstat(file).st_size for file in self._outputs)
        self._ledger.pause(self, memory + written + _WORKER_OVERHEAD, preempted)
        worker.channel.poll()

    async def _diagnose_exit(self, worker: Worker) -> Failure:
        cpu_seconds = accounting.cpu_seconds(accounting.family(worker.pid, False)) - worker.cpu_seconds
        self.usage = replace(self.usage, cpu_seconds=max(0.0, cpu_seconds))
        self._worker = None
        self.close()
        return describe_exit(*await asyncio.shield(self._pool.retire(worker, self._task.spawns)))
