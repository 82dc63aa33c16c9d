"""Measures processes from outside. CPU time moves in ticks of 10 ms."""

import contextlib
from collections.abc import Iterable

import psutil


def family(pid: int, with_descendants: bool) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)] if with_descendants else [process]
    except psutil.Error:
        return []


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def own_memory(processes: Iterable[psutil.Process]) -> int:
    """Resident memory, less mapped libraries and memory files."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total
