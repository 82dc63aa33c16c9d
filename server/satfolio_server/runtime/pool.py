"""Keeps workers forked ahead of need, and replaces a launcher that has died."""

import asyncio
import contextlib
import os
import signal
import socket
from collections import defaultdict
from collections.abc import Coroutine
from typing import Any

from satfolio_server.errors import OverloadError
from satfolio_server.runtime import linux
from satfolio_server.runtime.handles import Launcher, Worker
from satfolio_server.runtime.messages import Fork

_SECONDS_TO_SETTLE = 0.1


class Pool:
    def __init__(self, launcher_module: str, spares: int) -> None:
        self._module = launcher_module
        self._spares = spares
        self._launcher = Launcher(launcher_module)
        self._idle: list[Worker] = []
        self._in_use: dict[str, set[Worker]] = defaultdict(set)
        """By caller."""
        self._forks: set[asyncio.Task[OSError | None]] = set()
        self._background: set[asyncio.Task[Any]] = set()
        self._settling: asyncio.TimerHandle | None = None
        self._was_busy = False
        self._closed = False

    async def ready(self) -> None:
        if isinstance(await asyncio.shield(self._launcher.ready), OSError):
            raise ChildProcessError("the launcher failed to start; its error is above")
        self._fork_up_to(self._spares)

    async def take(self, caller: str) -> Worker:
        self._was_busy = True
        while not (usable := self._usable_by(caller)):
            self._fork_up_to(len(self._idle) + (len(self._forks) + 1 if len(self._forks) < self._spares else 1))
            finished, _ = await asyncio.wait(self._forks, return_when=asyncio.FIRST_COMPLETED)
            if not self._usable_by(caller) and not self._forks and (error := finished.pop().result()):
                raise OverloadError(f"no worker could be started: {error}")
        self._idle.remove(worker := usable[-1])  # The one used last has the warmest caches.
        if len(usable) == 1:  # Most workers come back, and a fork would take time from this one.
            self._fork_up_to(len(self._idle) + 1)
        worker.caller = caller
        self._in_use[caller].add(worker)
        return worker

    def give_back(self, worker: Worker) -> None:
        self._end_use(worker)
        self._keep_idle(worker, position=len(self._idle))
        if len(self._idle) > 2 * self._spares:
            self._retire_idle(self._idle[0])
        self._settle_soon()

    def retire(self, worker: Worker, spawned: bool) -> asyncio.Task[tuple[int, str]]:
        linux.signal_group(worker.pid, signal.SIGKILL)  # At once: the launcher may be busy forking.
        worker.channel.close()
        self._end_use(worker)
        self._settle_soon()
        return self._in_background(worker.retire(spawned))

    async def close(self) -> None:
        """Returns when every process has ended."""
        self._closed = True
        self._launcher.close()
        while self._idle or self._background:
            while self._idle:
                self._retire_idle(self._idle[-1])
            await asyncio.wait(self._background)

    def _usable_by(self, caller: str) -> list[Worker]:
        """A caller that ties up many workers leaves others the warm ones that they gave back, and waits for a fork."""
        if len(self._in_use.get(caller, ())) <= 2 * self._spares:
            return self._idle.copy()
        return [worker for worker in self._idle if worker.caller in (None, caller)]

    def _end_use(self, worker: Worker) -> None:
        if worker.caller is not None:
            self._in_use[worker.caller].discard(worker)
            if not self._in_use[worker.caller]:
                del self._in_use[worker.caller]

    def _settle_soon(self) -> None:
        if not self._settling and not self._closed:
            self._settling = asyncio.get_running_loop().call_later(_SECONDS_TO_SETTLE, self._settle)

    def _settle(self) -> None:
        """Return to the usual number of idle workers, once none has been taken for a moment."""
        was_busy, self._was_busy, self._settling = self._was_busy, False, None
        if was_busy:
            self._settle_soon()
        elif not self._closed:
            while len(self._idle) > self._spares:
                self._retire_idle(self._idle[0])
            self._fork_up_to(self._spares)
            linux.release_free_memory()

    def _keep_idle(self, worker: Worker, position: int) -> None:
        self._idle.insert(position, worker)
        worker.channel.listener = lambda _: self._retire_idle(worker)

    def _retire_idle(self, worker: Worker) -> None:
        self._idle.remove(worker)
        self.retire(worker, spawned=False)

    def _fork_up_to(self, wanted: int) -> None:
        for _ in range(wanted - len(self._idle) - len(self._forks)):
            self._forks.add(self._in_background(self._fork()))

    async def _fork(self) -> OSError | None:
        try:
            error = await self._add_worker()
            if error and not self._launcher.channel.is_open and not self._closed:
                error = await self._add_worker()  # The launcher died under us; its successor gets one try.
            return error
        except OSError as error:
            return error
        finally:
            self._forks.discard(asyncio.current_task())

    async def _add_worker(self) -> OSError | None:
        if not self._launcher.channel.is_open and not self._closed:
            self._launcher = Launcher(self._module)
        launcher = self._launcher
        await asyncio.shield(launcher.ready)
        with contextlib.ExitStack() as our_ends, contextlib.ExitStack() as their_ends:
            ours, theirs = socket.socketpair()
            our_ends.enter_context(ours)
            their_ends.enter_context(theirs)
            errors, their_errors = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
            our_ends.callback(os.close, errors)
            their_ends.callback(os.close, their_errors)
            if isinstance(pid := await launcher.ask(Fork, [theirs.fileno(), their_errors]), OSError):
                return pid
            our_ends.pop_all()
        self._keep_idle(Worker(launcher, pid, ours, errors), position=0)
        return None

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)
        return task
