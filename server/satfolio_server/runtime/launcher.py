"""The process that forks workers. It is single-threaded and never imports gRPC, so forking is safe.

It warms the kernels once, and every worker inherits them. When the daemon goes, however it goes,
the launcher's socket closes, and it kills everything below it.
"""

import gc
import os
import select
import signal
import socket
from collections.abc import Callable

from satfolio_server.runtime import framing, linux, worker
from satfolio_server.runtime.messages import Fork, Reply, Retire

READY_TICKET = 0
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
"""Loading makes many objects and little garbage."""


def serve(channel: socket.socket, daemon: int, warm_up: Callable[[], None]) -> None:
    linux.die_with_parent(daemon)  # Compiling takes a while, and the socket is not watched meanwhile.
    usual = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    warm_up()
    gc.freeze()  # A collection in a worker would copy every page that holds an inherited object.
    gc.set_threshold(*usual)
    linux.outlive_parent()
    linux.adopt_orphans()
    try:
        framing.send(channel, Reply(READY_TICKET, 0))
        _Launcher(channel).run()
    except (EOFError, ConnectionError):
        pass
    finally:
        linux.kill_children()


class _Launcher:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._workers: set[int] = set()
        self._retiring: list[Retire] = []
        self._child_ended, self._wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(self._wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # A supervisor signals the whole service. The daemon decides when we end.
        signal.signal(signal.SIGTERM, lambda *_: None)

    def run(self) -> None:
        while True:
            readable, _, _ = select.select([self._channel.fileno(), self._child_ended], [], [])
            if self._child_ended in readable:
                os.read(self._child_ended, 4096)
            if self._channel.fileno() in readable:
                request, files = framing.receive(self._channel)
                if isinstance(request, Fork):
                    framing.send(self._channel, Reply(request.ticket, self._fork(files)))
                else:
                    linux.signal_group(request.pid, signal.SIGKILL)
                    self._retiring.append(request)
            self._retiring = [request for request in self._retiring if not self._reap(request)]

    def _fork(self, files: list[int]) -> int | OSError:
        launcher = os.getpid()
        try:
            if not (pid := os.fork()):
                self._become_worker(launcher, *files)
            os.setpgid(pid, pid)
            self._workers.add(pid)
            return pid
        except OSError as error:
            return error
        finally:
            for file in files:
                os.close(file)

    def _become_worker(self, launcher: int, channel: int, error_pipe: int) -> None:
        try:
            linux.die_with_parent(launcher)
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(error_pipe, 2)
            for file in (error_pipe, self._child_ended, self._wakeup, self._channel.detach()):
                os.close(file)
            worker.serve(socket.socket(fileno=channel))
        finally:
            os._exit(0)

    def _reap(self, request: Retire) -> bool:
        pid, status = os.waitpid(request.pid, os.WNOHANG)
        if pid:
            self._workers.remove(pid)
            if request.spawned:
                linux.kill_children(spare=self._workers)
            framing.send(self._channel, Reply(request.ticket, os.waitstatus_to_exitcode(status)))
        return bool(pid)
