"""What the daemon, the launcher and the workers say to each other, over sockets that only they hold."""

import contextlib
import pickle
import socket
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

from satfolio_server.runtime.failure import Failure

Value_co = TypeVar("Value_co", covariant=True)

_LENGTH = struct.Struct("=I")
_MOST_FILES = 4
_READ_BYTES = 1 << 16


@dataclass
class TaskContext:
    """What a task has at hand in its worker."""

    files: Sequence[int]
    memory_limit: int
    report_loaded: Callable[[], None] = lambda: None
    children_memory: int = 0
    """The peak of the processes that the task spawned, which it must watch itself."""
    cleanup: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    """Unwound after the reply, and not at all if the worker is replaced: freeing a solver can take long."""
    kept: dict[str, Any] = field(default_factory=dict)
    """What the job's earlier tasks left here. A new worker starts with nothing."""


class Task(Protocol[Value_co]):
    @property
    def spawns(self) -> bool:
        """Whether it starts other processes, which must then be paused, counted and killed with it."""

    def run(self, context: TaskContext) -> Value_co | Failure: ...


@dataclass(frozen=True)
class RunTask:
    task: Task[Any]
    memory_limit: int
    continues: bool = False
    """Whether the same job has further tasks for this worker."""


@dataclass(frozen=True)
class Usage:
    seconds: float = 0.0
    """Wall time while not paused."""
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    """The peak of resident memory, beyond that of an idle worker."""


@dataclass(frozen=True)
class Loaded:
    seconds: float


@dataclass(frozen=True)
class Done:
    result: Any
    """The task's value, a Failure, or the UserError that it raised."""
    usage: Usage
    reusable: bool


@dataclass(frozen=True)
class Fork:
    """To the launcher, with the new worker's socket and error pipe. The reply is the process id."""

    ticket: int


@dataclass(frozen=True)
class Retire:
    """To the launcher: kill and reap a worker. The reply is its exit code, or minus the signal.

    The launcher reaps on no other occasion, so a worker's id is never reused while the daemon may signal it.
    """

    ticket: int
    pid: int
    spawned: bool


@dataclass(frozen=True)
class Reply:
    ticket: int
    value: int | OSError


def send(channel: socket.socket, message: object, files: Sequence[int] = ()) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    frame = _LENGTH.pack(len(body)) + body
    sent = socket.send_fds(channel, [frame], files) if files else 0
    if sent < len(frame):
        channel.sendall(frame[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """Block for one message and its files. Raises EOFError when the other side has gone."""
    try:
        prefix, files, _, _ = socket.recv_fds(channel, _LENGTH.size, _MOST_FILES)
    except ConnectionError:
        raise EOFError from None
    if not prefix:
        raise EOFError
    return pickle.loads(channel.recv(_LENGTH.unpack(prefix)[0], socket.MSG_WAITALL)), files


class Inbox:
    """Receives without blocking, for the event loop."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._buffer = bytearray()

    def poll(self) -> list[Any]:
        """The messages that have arrived whole. Raises EOFError when the other side has gone."""
        try:
            data = self._channel.recv(_READ_BYTES, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return []
        except ConnectionError:
            raise EOFError from None
        if not data:
            raise EOFError
        self._buffer += data
        messages = []
        while len(self._buffer) >= _LENGTH.size:
            end = _LENGTH.size + _LENGTH.unpack_from(self._buffer)[0]
            if len(self._buffer) < end:
                break
            messages.append(pickle.loads(self._buffer[_LENGTH.size : end]))
            del self._buffer[:end]
        return messages
