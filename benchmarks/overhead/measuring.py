"""Timing, memory and the table's rows."""

import contextlib
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

COMMAND = [str(Path(sys.executable).with_name("satfolio"))]


def row(work: str, ours: float, theirs: float, unit: str, target: float) -> str:
    """A rate should reach its target, and everything else should stay under it."""
    ratio, is_rate = ours / theirs, unit == "/s"
    is_met = ratio >= target if is_rate else ratio <= target
    verdict = f"{'at least' if is_rate else 'at most'} {target:g}{'' if is_met else ': **missed**'}"
    return f"| {work} | {_rounded(ours)} {unit} | {_rounded(theirs)} {unit} | {ratio:.2f} | {verdict} |"


def _rounded(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(repeats: int, *works: Callable[[], object]) -> list[float]:
    """The works take turns, so that noise falls on all alike."""
    rounds = [[seconds_of(work) for work in works] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def run(*command: object) -> None:
    process = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if process.returncode not in (0, 10, 20):
        raise RuntimeError(f"{command} failed: {process.stderr.decode()}")


@contextlib.contextmanager
def peak_growth(root: psutil.Process) -> Iterator[list[float]]:
    """Megabytes that the root and its descendants gain at most: private memory, and all memory files."""

    def level() -> int:
        total = psutil.virtual_memory().shared
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                memory = process.memory_info()
                total += memory.rss - memory.shared - idle.setdefault(process, _inherited(process))
        return total

    def watch() -> None:
        while not done.wait(0.02):
            peak[0] = max(peak[0], (level() - start) / 1e6)

    idle: dict[psutil.Process, int] = {}
    peak, start, done = [0.0], level(), threading.Event()
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def _inherited(process: psutil.Process) -> int:
    """A fork seems to hold its parent's memory, which it only shares."""
    parent = process.parent()
    if not parent or parent.cmdline() != process.cmdline():
        return 0
    return parent.memory_info().rss - parent.memory_info().shared
