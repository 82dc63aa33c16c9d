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

import psutil

from satfolio_server.errors import UserError
from satfolio_server.runtime import accounting, linux
from satfolio_server.runtime.account import Account
from satfolio_server.runtime.failure import Failure, describe_exit
from satfolio_server.runtime.handles import Worker
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.messages import Done, Finishing, Loaded, RunTask, Usage
from satfolio_server.runtime.pool import Pool
from satfolio_server.runtime.task import Task
from satfolio_server.text.sizes import MIB

Value = TypeVar("Value")

# What even a tiny paused worker holds: page tables, and the inherited pages that it has copied.
_WORKER_OVERHEAD = 8 * MIB
_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_TO_WARM_UP = 0.01
"""Under load most workers are new, and their page faults would use up a presolver's whole slice."""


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
        account: Account,
        task: Task[Value],
        files: Sequence[int],
        outputs: Sequence[int] = (),
        continues: bool = False,
    ) -> None:
        self.usage = Usage()
        """Since the task last started, which it does again after an eviction."""
        self.load_seconds: float | None = None
        self.lost_seconds = 0.0
        """The work that evictions have cost it. Whoever reports that sets it back to 0."""
        self.account = account
        self.until = 0.0
        self._pool = pool
        self._ledger = account.ledger
        self._task = task
        self._files = (*files, *outputs)
        self._outputs = outputs
        self._continues = continues
        self._earlier_tasks = 0.0
        """The seconds of the tasks that its worker has finished."""
        self._resumed = 0.0
        """When it last began to run, or 0 while it does not."""
        self._patience = 1.0
        self._is_crowded_out = self._is_past_limit = False
        self._worker: Worker | None = None
        self._task_was_sent = False
        self._done: Done | None = None
        self._stopped = False
        self._stopped_family: list[psutil.Process] = []
        """The worker and its descendants. Finding those reads about every process, so it is done once a pause."""
        self._interrupted = self._is_finishing = False
        self._wakeup: asyncio.Future[None] | None = None

    @property
    def seconds_to_redo(self) -> float:
        return self._earlier_tasks + self.usage.seconds + (time.monotonic() - self._resumed if self._resumed else 0)

    @property
    def is_idle(self) -> bool:
        return self._continues and not self._task_was_sent

    async def run(self, until: float, lease: CoreLease | None = None) -> Value | Failure | Paused:
        """Run until the task ends or has had `until` seconds in all. The task's UserError is raised here.

        If the lease is preempted, the task is paused until it has a core again. With a spare lease, the slice ends.
        Only with a lease can the task be evicted while it runs. It then waits for memory and starts again, unless its
        own request holds that memory for dearer work: in that case it forgoes the slice.
        """
        self._interrupted, self.until = False, until if lease else 0.0
        try:
            while True:
                if lease:
                    await lease.take()
                    lease.on_yield = self._wake
                outcome = await self._run_once(until, lease)
                if isinstance(outcome, UserError):
                    raise outcome
                if outcome is not Paused.PAUSED:
                    return outcome
                if lease and self._is_crowded_out:
                    needed = self.usage.memory_bytes
                    self.evict()
                    if self._ledger.has_paused(self.account):
                        return outcome
                    await self._wait_for_memory(needed, lease)
                elif self._is_finishing and math.isfinite(until):
                    until = math.inf
                elif not self._is_only_preempted(until, lease):
                    is_cut = self._interrupted or (lease and lease.spare and lease.must_yield)
                    return Paused.CUT_SHORT if is_cut else outcome
        finally:
            self.until = 0.0

    def interrupt(self) -> None:
        """End the current slice early."""
        self._interrupted = True
        self._wake()

    def follow_with(self, task: Task[Value]) -> None:
        if self._task_was_sent:  # The last task was cut off, and its worker is still at it.
            self.close()
        self._earlier_tasks += self.usage.seconds if self._worker else 0
        self._task, self.usage = task, Usage()

    def measure(self) -> int:
        """Also enforces the memory limit, for kernels on which RLIMIT_DATA does not cover mapped memory."""
        if not self._worker:
            return 0
        size = self._size_of(self._worker, accounting.family(self._worker.pid, self._task.spawns))
        if self.usage.memory_bytes > self._ledger.worker_limit + _WORKER_OVERHEAD:
            self._is_past_limit = True
            self._wake()
        return size

    def evict(self) -> None:
        if self._resumed:  # `run` does the rest, unless the result arrives first.
            self._is_crowded_out = True
            self._wake()
            return
        self.lost_seconds += self.seconds_to_redo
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
        self._earlier_tasks = self._resumed = 0.0
        self._is_crowded_out = self._is_past_limit = self._is_finishing = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_only_preempted(self, until: float, lease: CoreLease | None) -> bool:
        return bool(
            lease and lease.must_yield and not (lease.spare or self._interrupted) and self.usage.seconds < until
        )

    async def _wait_for_memory(self, needed: int, lease: CoreLease) -> None:
        """It also tries again after ever longer pauses, since the memory may by then hold cheaper work."""
        lease.release()
        give_up, self._patience = time.monotonic() + self._patience, 2 * self._patience
        with lease.waiting():
            while self._ledger.free < min(2 * needed, self._ledger.worker_limit) and time.monotonic() < give_up:
                await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)

    async def _run_once(self, until: float, lease: CoreLease | None) -> Value | Failure | Paused | UserError:
        worker = self._worker = self._worker or await self._pool.take(self.account.caller)
        if lease:
            lease.begin()
        is_cold = lease and lease.has_rivals and not (self._task_was_sent or worker.cpu_seconds)
        if not self._task_was_sent:
            self.usage, self.load_seconds, self._task_was_sent = Usage(), None, True
            self._resumed = time.monotonic()  # Before the worker wakes: on a shared core it may run ahead of us.
            worker.channel.listener = self._on_message
            worker.channel.send(RunTask(self._task, self._ledger.worker_limit, self._continues), self._files)
        self._resumed = self._resumed or time.monotonic()
        try:
            self._signal(signal.SIGCONT)
            self._ledger.run(self)
            if not (self._interrupted or self._is_crowded_out or (lease and lease.must_yield)):
                await self._wait(worker, until - self.usage.seconds + (_SECONDS_TO_WARM_UP if is_cold else 0))
        finally:
            self.usage = replace(self.usage, seconds=self.usage.seconds + time.monotonic() - self._resumed)
            self._resumed = 0.0
            if not self._done and worker.channel.is_open:
                self._pause(worker)
        if self._done:
            return self._finish(worker, self._done)
        if self._is_past_limit:
            self.close()
            return Failure(True, "its measured memory passed the limit")
        return Paused.PAUSED if worker.channel.is_open else await self._diagnose_exit(worker)

    def _finish(self, worker: Worker, done: Done) -> Value | Failure | UserError:
        # The worker's own clock is the finer one, but it also runs during pauses.
        seconds = min(self.usage.seconds, done.usage.seconds)
        self.usage = Usage(seconds, done.usage.cpu_seconds, max(self.usage.memory_bytes, done.usage.memory_bytes))
        if self._continues and done.reusable:
            self._done, self._task_was_sent, self._is_crowded_out = None, False, False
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

    def _on_message(self, message: Loaded | Finishing | Done | None) -> None:
        if isinstance(message, Finishing):
            self._is_finishing = True
            return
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
            if self._stopped:
                self._stopped_family = accounting.family(self._worker.pid, self._task.spawns)
            linux.signal_all(self._stopped_family[1:], number)  # Some may have left the group.

    def _pause(self, worker: Worker) -> None:
        self._signal(signal.SIGSTOP)
        processes = self._stopped_family
        cpu_seconds = max(0.0, accounting.cpu_seconds(processes) - worker.cpu_seconds)
        self.usage = replace(self.usage, cpu_seconds=cpu_seconds)
        self._ledger.pause(self, self._size_of(worker, processes))
        worker.channel.poll()

    def _size_of(self, worker: Worker, processes: list[psutil.Process]) -> int:
        """What it holds in all, its output so far included."""
        memory = max(0, accounting.own_memory(accounting.without_forks(processes)) - worker.launcher.inherited_memory)
        self.usage = replace(self.usage, memory_bytes=max(memory, self.usage.memory_bytes))
        return memory + sum(os.fstat(file).st_size for file in self._outputs) + _WORKER_OVERHEAD

    async def _diagnose_exit(self, worker: Worker) -> Failure:
        cpu_seconds = accounting.cpu_seconds(accounting.family(worker.pid, False)) - worker.cpu_seconds
        self.usage = replace(self.usage, cpu_seconds=max(0.0, cpu_seconds))
        self._worker = None
        self.close()
        return describe_exit(*await asyncio.shield(self._pool.retire(worker, self._task.spawns)))
