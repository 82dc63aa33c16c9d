"""Measures processes from outside. The CPU time of their ended children moves in ticks of 10 ms."""

import contextlib
import time
from collections.abc import Iterable

import psutil

_UNREADABLE = (psutil.Error, OSError)
"""The process has ended, or we have no descriptor left to read about it."""


def family(pid: int, with_descendants: bool) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)] if with_descendants else [process]
    except _UNREADABLE:
        return []


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with contextlib.suppress(*_UNREADABLE):
            times = process.cpu_times()
            own_clock = ~process.pid << 3 | 2  # What clock_getcpuclockid gives, which Python lacks.
            total += time.clock_gettime(own_clock) + times.children_user + times.children_system
    return total


def without_forks(processes: list[psutil.Process]) -> list[psutil.Process]:
    """The first, and its descendants that run a program. Until its exec, a fork shows all of its parent's memory."""
    kept = processes[:1]
    for process in processes[1:]:
        with contextlib.suppress(*_UNREADABLE):
            if process.cmdline() != processes[0].cmdline():
                kept.append(process)
    return kept


def own_memory(processes: Iterable[psutil.Process]) -> int:
    """Resident memory, less mapped libraries and memory files."""
    total = 0
    for process in processes:
        with contextlib.suppress(*_UNREADABLE):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total
