"""Standard error, made safe for a daemon: whatever becomes of its reader, only lines of the log are lost."""

import contextlib
import datetime
import json
import os
import queue
import stat
import threading
import time
from collections.abc import Iterator

_STDERR = 2
_MOST_WAITING = 10_000
_LONGEST_FOREIGN_LINE = 1 << 14
_SECONDS_TO_FLUSH = 1.0


class LogStream:
    """A file for structlog. Unless it is a regular file, a thread writes to it, since a pipe or terminal can stall."""

    def __init__(self, descriptor: int) -> None:
        self.is_terminal = os.isatty(descriptor)
        self.lost = 0
        self._descriptor = descriptor
        self._reported = 0
        self._ends_in_mid_line = False
        self._lock = threading.Lock()
        self._waiting: queue.Queue[str | None] = queue.Queue(_MOST_WAITING)
        self._writer = None
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            self._writer = threading.Thread(target=self._write_waiting, daemon=True)
            self._writer.start()

    def write(self, line: str) -> None:
        if not self._writer:
            with self._lock:
                self._write_now(line)
            return
        try:
            self._waiting.put_nowait(line)
        except queue.Full:
            self.lost += 1

    def flush(self) -> None:
        """structlog asks for this after each line."""

    def close(self) -> None:
        """Waits a moment for the last lines."""
        if self._writer:
            with contextlib.suppress(queue.Full):
                self._waiting.put_nowait(None)
            self._writer.join(_SECONDS_TO_FLUSH)

    def as_line(self, event: str, **fields: object) -> str:
        if self.is_terminal:
            return " ".join([event, *(f"{name}={value}" for name, value in fields.items())]) + "\n"
        timestamp = datetime.datetime.now(datetime.UTC).isoformat().replace("+00:00", "Z")
        return json.dumps({**fields, "event": event, "level": "warning", "timestamp": timestamp}) + "\n"

    def _write_waiting(self) -> None:
        while (line := self._waiting.get()) is not None:
            self._write_now(line)
            if self._waiting.empty():
                time.sleep(0.002)  # Lets lines gather, so that this thread does not wake for each.

    def _write_now(self, line: str) -> None:
        if (lost := self.lost) > self._reported and self._send(
            self.as_line("log lines were lost", count=lost - self._reported)
        ):
            self._reported = lost
        if not self._send(line):
            self.lost += 1

    def _send(self, line: str) -> bool:
        data = b"\n" * self._ends_in_mid_line + line.encode(errors="backslashreplace")
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(self._descriptor, data) :]
                self._ends_in_mid_line = bool(data)
        return not data


@contextlib.contextmanager
def captured_standard_error() -> Iterator[LogStream]:
    """What gRPC, Python or a child process writes to standard error meanwhile becomes lines of the log."""
    stream, (reading, writing) = LogStream(original := os.dup(_STDERR)), os.pipe()
    os.dup2(writing, _STDERR)
    os.close(writing)
    reader = threading.Thread(target=_forward, args=(reading, stream), daemon=True)
    reader.start()
    try:
        yield stream
    finally:
        os.dup2(original, _STDERR)
        reader.join(_SECONDS_TO_FLUSH)
        stream.close()


def _forward(descriptor: int, stream: LogStream) -> None:
    with open(descriptor, errors="backslashreplace") as pipe:
        while line := pipe.readline(_LONGEST_FOREIGN_LINE):
            if text := line.rstrip():
                stream.write(stream.as_line(text))
