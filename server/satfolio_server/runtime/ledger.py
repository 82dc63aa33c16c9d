"""One account of all memory: running workers at their limit, paused ones as measured, and memory files.

The sum stays within the total, because in a container one kill by the kernel ends everything.
Files never take what the cores' workers may need, so a worker can always start: paused ones are evicted.
"""

import contextlib
from collections.abc import Iterator
from typing import Protocol

from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.text.sizes import MIB, format_size

_SMALLEST_ALLOWANCE = 16 * MIB
_MOST_PAUSED_A_CORE = 64


class Evictable(Protocol):
    def evict(self) -> None: ...


class Ledger:
    def __init__(self, total: int, cores: int, worker_limit: int, queue_bytes: int | None = None) -> None:
        self.worker_limit = worker_limit
        self.file_room = total - cores * worker_limit
        self.file_bytes = 0
        self._queue_bytes = min(self.file_room, queue_bytes or self.file_room)
        self._total = total
        self._most_paused = _MOST_PAUSED_A_CORE * cores
        self._running: dict[Evictable, int] = {}
        self._paused: dict[Evictable, int] = {}
        self._preempted: dict[Evictable, int] = {}

    def grow_file(self, size: int, growth: int, is_upload: bool = False) -> None:
        if size + growth > self.file_room:
            raise LimitError(f"the formula needs more than {format_size(self.file_room)} (memory-total)")
        # A request that is alone never waits, so the queue's bound does not apply to it.
        room = self._queue_bytes if is_upload and self.file_bytes > size else self.file_room
        if self.file_bytes + growth > room:
            raise OverloadError("other requests hold the memory that this formula needs; try again later")
        self.file_bytes += growth
        self._make_room()

    def drop_file(self, size: int) -> None:
        self.file_bytes -= size

    @contextlib.contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Count an upload that is in the daemon's own memory."""
        self.grow_file(0, size, is_upload=True)
        try:
            yield
        finally:
            self.drop_file(size)

    def modest_limit(self) -> int:
        """The memory limit for a new task: the full one, or less if that would evict a run that is only preempted."""
        room = self._room() - sum(self._preempted.values())
        return room // 2 if 2 * _SMALLEST_ALLOWANCE <= room < self.worker_limit else self.worker_limit

    def run(self, execution: Evictable, limit: int) -> None:
        self.forget(execution)
        self._running[execution] = limit
        self._make_room()

    def pause(self, execution: Evictable, size: int, preempted: bool = False) -> None:
        self.forget(execution)
        (self._preempted if preempted else self._paused)[execution] = size

    def forget(self, execution: Evictable) -> None:
        for executions in (self._running, self._paused, self._preempted):
            executions.pop(execution, None)

    def _room(self) -> int:
        return self._total - self.file_bytes - sum(self._running.values())

    def _make_room(self) -> None:
        while self._paused or self._preempted:
            sizes = [*self._paused.values(), *self._preempted.values()]
            if sum(sizes) <= self._room() and len(sizes) <= self._most_paused:
                return
            # Evict the one that has been paused longest. Preempted ones go last, the smallest first.
            victim = next(iter(self._paused), None) or min(self._preempted, key=self._preempted.__getitem__)
            self.forget(victim)
            victim.evict()
