"""The daemon's side of the launcher and of its workers, which it keeps forked ahead of need."""

import asyncio
import contextlib
import functools
import itertools
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from satfolio_server.errors import OverloadError
from satfolio_server.runtime import accounting, linux, messages
from satfolio_server.runtime.launcher import READY_TICKET
from satfolio_server.runtime.messages import Fork, Retire

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # More would make forking unsafe.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # Solvers wait less for memory on large formulas.


class Channel:
    """A socket to a process. `listener` gets each message, and then None when the process has gone."""

    def __init__(self, connection: socket.socket, listener: Callable[[Any], None]) -> None:
        self.listener = listener
        self.is_open = True
        self._socket = connection
        self._inbox = messages.Inbox(connection)
        asyncio.get_running_loop().add_reader(connection.fileno(), self.poll)

    def send(self, message: object, files: Sequence[int] = ()) -> None:
        if self.is_open:
            with contextlib.suppress(ConnectionError):  # The listener is about to hear of it.
                messages.send(self._socket, message, files)

    def poll(self) -> None:
        try:
            for message in self._inbox.poll():
                self.listener(message)
        except EOFError:
            self.close()
            self.listener(None)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            asyncio.get_running_loop().remove_reader(self._socket.fileno())
            self._socket.close()


class Launcher:
    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        # Our own variables may hold credentials.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SATFOLIO_")}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_HUGE_PAGES | environment | _ONE_THREAD,
                start_new_session=True,
            )
        self.channel = Channel(ours, self._on_reply)
        self.ready: asyncio.Future[int | OSError] = asyncio.get_running_loop().create_future()
        self._replies = {READY_TICKET: self.ready}
        self._tickets = itertools.count(READY_TICKET + 1)

    @functools.cached_property
    def inherited_memory(self) -> int:
        """What each worker seems to hold from its birth, but shares with the launcher."""
        return accounting.own_memory(accounting.family(self._process.pid, with_descendants=False))

    async def ask(self, request: Callable[[int], Fork | Retire], files: Sequence[int] = ()) -> int | OSError:
        if not self.channel.is_open:
            return OSError("the launcher has ended")
        ticket = next(self._tickets)
        self._replies[ticket] = asyncio.get_running_loop().create_future()
        self.channel.send(request(ticket), files)
        return await self._replies[ticket]

    def close(self) -> None:
        self.channel.close()
        if not self.ready.done():
            self._process.kill()
        self._on_reply(None)

    def _on_reply(self, reply: messages.Reply | None) -> None:
        if reply is None:
            self._process.wait()
        for ticket in [reply.ticket] if reply else list(self._replies):
            if not (waiting := self._replies.pop(ticket)).done():
                waiting.set_result(reply.value if reply else OSError("the launcher has ended"))


class Worker:
    def __init__(self, launcher: Launcher, pid: int, connection: socket.socket, error_pipe: int) -> None:
        self.launcher = launcher
        self.pid = pid
        self.channel = Channel(connection, lambda _: None)
        self.cpu_seconds = 0.0
        """What earlier tasks used."""
        self._error_pipe = error_pipe

    async def retire(self, spawned: bool) -> tuple[int, str]:
        """Its exit code, and what it wrote to standard error."""
        code = await self.launcher.ask(lambda ticket: Retire(ticket, self.pid, spawned))
        with open(self._error_pipe, "rb", buffering=0) as pipe:
            last_words = (pipe.read(1 << 16) or b"").decode(errors="replace")
        return (-signal.SIGKILL if isinstance(code, OSError) else code), last_words


class Pool:
    def __init__(self, launcher_module: str, spares: int) -> None:
        self._module = launcher_module
        self._spares = spares
        self._launcher = Launcher(launcher_module)
        self._idle: list[Worker] = []
        self._forks: set[asyncio.Task[OSError | None]] = set()
        self._chores: set[asyncio.Task[Any]] = set()
        self._closed = False

    async def ready(self) -> None:
        if isinstance(await asyncio.shield(self._launcher.ready), OSError):
            raise RuntimeError("the launcher failed to start; its error is above")
        self._fork_up_to(self._spares)

    async def take(self) -> Worker:
        while not self._idle:
            self._fork_up_to(max(1, self._spares))
            finished, _ = await asyncio.wait(self._forks, return_when=asyncio.FIRST_COMPLETED)
            if not self._idle and not self._forks and (error := finished.pop().result()):
                raise OverloadError(f"no worker could be started: {error}")
        worker = self._idle.pop()  # The one used last has the warmest caches.
        self._fork_up_to(self._spares)
        return worker

    def give_back(self, worker: Worker) -> None:
        if len(self._idle) > 2 * self._spares:
            self.retire(worker, spawned=False)
        else:
            self._keep_idle(worker, position=len(self._idle))

    def retire(self, worker: Worker, spawned: bool) -> asyncio.Task[tuple[int, str]]:
        linux.signal_group(worker.pid, signal.SIGKILL)  # At once: the launcher may be busy forking.
        worker.channel.close()
        return self._in_background(worker.retire(spawned))

    async def close(self) -> None:
        """Returns when every process has ended."""
        self._closed = True
        self._launcher.close()
        while self._idle or self._chores:
            while self._idle:
                self._lose(self._idle[-1])
            await asyncio.wait(self._chores)

    def _keep_idle(self, worker: Worker, position: int) -> None:
        self._idle.insert(position, worker)
        worker.channel.listener = lambda _: self._lose(worker)

    def _lose(self, worker: Worker) -> None:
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
        ours, theirs = socket.socketpair()
        errors, their_errors = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        with theirs:
            pid = await launcher.ask(Fork, [theirs.fileno(), their_errors])
        os.close(their_errors)
        if isinstance(pid, OSError):
            ours.close()
            os.close(errors)
            return pid
        self._keep_idle(Worker(launcher, pid, ours, errors), position=0)
        return None

    def _in_background(self, chore: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task
