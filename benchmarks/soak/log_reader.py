"""Reads the daemon's log from a named pipe, and can stall or go away for a while."""

import asyncio
import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

_EXPECTED_ERRORS = ("jobs are held up", "the daemon cannot solve")


class LogReader:
    def __init__(self, path: Path, problems: list[str]) -> None:
        os.mkfifo(path)
        self.path = path
        self.started: asyncio.Future[dict] = asyncio.get_running_loop().create_future()
        self.lost = 0
        self._problems = problems
        self._open()

    @contextlib.contextmanager
    def stalled(self) -> Iterator[None]:
        asyncio.get_running_loop().remove_reader(self._pipe)
        yield
        asyncio.get_running_loop().add_reader(self._pipe, self._read)

    @contextlib.contextmanager
    def gone(self) -> Iterator[None]:
        self.close()
        yield
        self._open(self._partial)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._pipe)
        os.close(self._pipe)

    def _open(self, partial: bytes = b"") -> None:
        self._pipe, self._partial = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), partial
        asyncio.get_running_loop().add_reader(self._pipe, self._read)

    def _read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            *lines, self._partial = (self._partial + os.read(self._pipe, 1 << 20)).split(b"\n")
            for line in lines:
                self._check(line)

    def _check(self, line: bytes) -> None:
        try:
            entry = json.loads(line)
        except ValueError:
            self._problems.append(f"not JSON: {line!r}")
            return
        if entry["event"] == "listening":
            self.started.set_result(entry)
        elif entry["event"] == "log lines were lost":
            self.lost += entry["count"]
        elif "Traceback" in entry["event"] or (entry["level"] == "error" and entry["event"] not in _EXPECTED_ERRORS):
            self._problems.append(line.decode())
