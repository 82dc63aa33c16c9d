"""A daemon in a process of its own, on a free loopback port. The tests use it too."""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

SATFOLIO = [sys.executable, "-m", "satfolio_server"]
SOLVER_PROGRAM = Path(sys.executable).with_name("satfolio-solver")


@dataclass(frozen=True)
class Daemon:
    process: psutil.Popen
    address: str
    log: Path
    started: dict
    """The `listening` event."""

    def cpu_seconds(self) -> float:
        """So far, with its workers. Unlike wall time, it hardly depends on what else the machine is doing."""
        total = 0.0
        for process in (self.process, *self.process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def metrics(self) -> dict[tuple[str, ...], float]:
        """By name and label values."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.started['metrics']}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
        return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def serve_command(*flags: object) -> list[str]:
    return [*SATFOLIO, "serve", "--listen", "127.0.0.1:0", "--drain-timeout", "1", *map(str, flags)]


def write_callers(file: Path, *names: str) -> Path:
    """Each has both rights, and the token that `token_of` gives."""
    rights = 'rights = ["solve", "admin"]'
    file.write_text("".join(f'{name} = {{ token = "{token_of(name)}", {rights} }}\n' for name in names))
    return file


def token_of(name: str) -> str:
    return f"{name}-token-0123456789"


@contextlib.contextmanager
def running_daemon(
    *flags: object, environment: dict[str, str] | None = None, prefix: Sequence[str] = ()
) -> Iterator[Daemon]:
    """The prefix is a command that becomes the daemon, such as `prlimit`."""
    with tempfile.NamedTemporaryFile() as file:
        command = [*prefix, *serve_command(*flags)]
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
