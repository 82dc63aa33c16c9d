"""Sends Python objects and open files over a Unix socket. A frame is a length and then a pickle.

The launcher and the workers block, with `send` and `receive`. The daemon must not, since the other side may be a
paused worker, so it uses `Outbox` and `Inbox` on a non-blocking socket. Pickle is safe here, because each socket is
one end of a pair that only our own processes hold.
"""

import collections
import os
import pickle
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

MOST_FILES = 16
"""The most files that one message can carry."""
_LENGTH = struct.Struct("=I")
_READ_BYTES = 1 << 16


def send(connection: socket.socket, message: object) -> None:
    connection.sendall(_frame(message))


def receive(connection: socket.socket) -> tuple[Any, list[int]]:
    """Block for one message and its files. Raises EOFError when the other side has gone."""
    try:
        start, files, _, _ = socket.recv_fds(connection, _LENGTH.size, MOST_FILES)
        (length,) = _LENGTH.unpack(start + _read_exactly(connection, _LENGTH.size - len(start)))
        return pickle.loads(_read_exactly(connection, length)), files
    except ConnectionError:
        raise EOFError from None


def _frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(body)) + body


def _read_exactly(connection: socket.socket, size: int) -> bytearray:
    """MSG_WAITALL is not enough: it returns early if the process is paused and continued meanwhile."""
    data = bytearray(size)
    missing = memoryview(data)
    while missing:
        if not (count := connection.recv_into(missing)):
            raise EOFError
        missing = missing[count:]
    return data


@dataclass
class _Unsent:
    data: memoryview
    files: list[int]

    def close_files(self) -> None:
        while self.files:
            os.close(self.files.pop())


class Outbox:
    """Sends without blocking. What the socket has no room for waits here, in order."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._queue: collections.deque[_Unsent] = collections.deque()

    def put(self, message: object, files: Sequence[int] = ()) -> None:
        """The files are duplicated, so the caller may close its own at once."""
        if len(files) > MOST_FILES:
            raise ValueError(f"a message can carry {MOST_FILES} files, not {len(files)}")
        unsent = _Unsent(memoryview(_frame(message)), [])
        try:
            unsent.files.extend(map(os.dup, files))
        except OSError:
            unsent.close_files()
            raise
        self._queue.append(unsent)

    def flush(self) -> bool:
        """Send what fits, and say whether that was everything."""
        while self._queue:
            unsent = self._queue[0]
            try:
                sent = socket.send_fds(self._connection, [unsent.data], unsent.files)
            except BlockingIOError:
                return False
            unsent.close_files()  # They travel with the frame's first byte.
            unsent.data = unsent.data[sent:]
            if not unsent.data:
                self._queue.popleft()
        return True

    def discard(self) -> None:
        while self._queue:
            self._queue.pop().close_files()


class Inbox:
    """Receives without blocking. The start of a message waits here for the rest."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()

    def poll(self) -> list[Any]:
        """The messages that have arrived whole. Raises EOFError when the other side has gone."""
        try:
            data = self._connection.recv(_READ_BYTES)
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
