"""Sends Python objects and open files over a Unix socket. A frame is a length and then a pickle.

Pickle is safe here, since each socket is one end of a pair that only our own processes hold.
"""

import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any

MOST_FILES = 16
"""That one message can carry."""
_LENGTH = struct.Struct("=I")
_READ_BYTES = 1 << 16


def send(channel: socket.socket, message: object, files: Sequence[int] = ()) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    frame = _LENGTH.pack(len(body)) + body
    sent = socket.send_fds(channel, [frame], files) if files else 0
    if sent < len(frame):
        channel.sendall(frame[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """Block for one message and its files. Raises EOFError when the other side has gone."""
    try:
        prefix, files, _, _ = socket.recv_fds(channel, _LENGTH.size, MOST_FILES)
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
