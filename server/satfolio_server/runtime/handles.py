"""The daemon's handles on the launcher and on a worker."""

import asyncio
import contextlib
import itertools
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

from satfolio_server.runtime import accounting, framing
from satfolio_server.runtime.launcher import READY_TICKET
from satfolio_server.runtime.messages import Fork, Reply, Retire

_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # Further threads would make forking unsafe.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # Solvers wait less for memory on large formulas.


class Channel:
    """A socket to a process, which never blocks the event loop.

    `listener` gets each message, and then None when the process has gone.
    """

    def __init__(self, connection: socket.socket, listener: Callable[[Any], None]) -> None:
        self.listener = listener
        self.is_open = True
        self._socket = connection
        self._inbox = framing.Inbox(connection)
        self._outbox = framing.Outbox(connection)
        self._loop = asyncio.get_running_loop()
        connection.setblocking(False)
        self._loop.add_reader(connection.fileno(), self.poll)

    def send(self, message: object, files: Sequence[int] = ()) -> None:
        if self.is_open:
            self._outbox.put(message, files)
            self._flush()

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
            self._loop.remove_reader(self._socket.fileno())
            self._loop.remove_writer(self._socket.fileno())
            self._outbox.discard()
            self._socket.close()

    def _flush(self) -> None:
        try:
            is_done = self._outbox.flush()
        except OSError:
            # Nothing can follow half a frame. After the shutdown, `poll` tells the listener that the process has gone.
            self._outbox.discard()
            self._socket.shutdown(socket.SHUT_RDWR)
            is_done = True
        if is_done:
            self._loop.remove_writer(self._socket.fileno())
        else:
            self._loop.add_writer(self._socket.fileno(), self._flush)


class Launcher:
    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        # Our own variables may hold credentials.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SATFOLIO_")}
        with theirs, contextlib.ExitStack() as on_error:
            on_error.enter_context(ours)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno()), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_HUGE_PAGES | environment | _ONE_THREAD,
                start_new_session=True,
            )
            on_error.pop_all()
        self.channel = Channel(ours, self._on_reply)
        self.ready: asyncio.Future[int | OSError] = asyncio.get_running_loop().create_future()
        self._replies = {READY_TICKET: self.ready}
        self._tickets = itertools.count(READY_TICKET + 1)
        self._inherited_memory = 0

    @property
    def inherited_memory(self) -> int:
        """Memory that counts as a new worker's own, although it shares those pages with the launcher."""
        if not self._inherited_memory:
            self._inherited_memory = accounting.own_memory(accounting.family(self._process.pid, with_descendants=False))
        return self._inherited_memory

    async def ask(self, request: Callable[[int], Fork | Retire], files: Sequence[int] = ()) -> int | OSError:
        if not self.channel.is_open:
            return OSError("the launcher has ended")
        ticket = next(self._tickets)
        self.channel.send(request(ticket), files)
        self._replies[ticket] = asyncio.get_running_loop().create_future()
        return await self._replies[ticket]

    def close(self) -> None:
        self.channel.close()
        if not self.ready.done():
            self._process.kill()
        self._on_reply(None)

    def _on_reply(self, reply: Reply | None) -> None:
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
        self.caller: str | None = None
        """Whose task it ran last."""
        self.cpu_seconds = 0.0
        """The CPU time of the tasks that it has finished."""
        self._error_pipe = error_pipe

    async def retire(self, spawned: bool) -> tuple[int, str]:
        """Have it killed and reaped. Returns its exit code, and what it wrote to standard error."""
        code = await self.launcher.ask(lambda ticket: Retire(ticket, self.pid, spawned))
        with open(self._error_pipe, "rb", buffering=0) as pipe:
            stderr = (pipe.read(1 << 16) or b"").decode(errors="replace")
        return (-signal.SIGKILL if isinstance(code, OSError) else code), stderr
