"""A daemon in a process of its own, on a free loopback port. The tests use it too."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

SATFOLIO = [sys.executable, "-m", "satfolio_server"]


@dataclass(frozen=True)
class Daemon:
    process: psutil.Popen
    address: str
    log: Path
    started: dict
    """The `listening` event."""


@contextlib.contextmanager
def running_daemon(*flags: object, environment: dict[str, str] | None = None) -> Iterator[Daemon]:
    with tempfile.NamedTemporaryFile() as file:
        command = [*SATFOLIO, "serve", "--listen", "127.0.0.1:0", "--drain-timeout", "1", *map(str, flags)]
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stderr=file, env=environment)
        try:
            started = _wait_for_start(process, Path(file.name))
            yield Daemon(process, started["address"], Path(file.name), started)
        finally:
            if process.poll() is None:
                process.terminate()
                process.wait()


def _wait_for_start(process: psutil.Popen, log: Path) -> dict:
    while process.poll() is None:
        for line in log.read_text().splitlines():
            if '"listening"' in line and line.endswith("}"):
                return json.loads(line)
        time.sleep(0.01)
    raise RuntimeError(f"the daemon did not start:\n{log.read_text()}")
