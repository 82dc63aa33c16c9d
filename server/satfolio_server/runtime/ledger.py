"""One account of all memory: running workers at their limit, paused ones as measured, and memory files.

The sum stays within the total, because in a container one kill by the kernel ends everything.
Files never take what the cores' workers may need, so a worker can always start: paused ones make way.
"""

from typing import Protocol

from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.sizes import format_size


class Evictable(Protocol):
    def evict(self) -> None: ...


class Ledger:
    def __init__(self, total: int, cores: int, worker_limit: int) -> None:
        self.worker_limit = worker_limit
        self.file_room = total - cores * worker_limit
        self.file_bytes = 0
        self._total = total
        self._running: set[Evictable] = set()
        self._paused: dict[Evictable, int] = {}

    def grow_file(self, size: int, growth: int) -> None:
        if size + growth > self.file_room:
            raise LimitError(f"the formula needs more than {format_size(self.file_room)} (memory-total)")
        if self.file_bytes + growth > self.file_room:
            raise OverloadError("other requests hold the memory that this formula needs; try again later")
        self.file_bytes += growth
        self._make_room()

    def drop_file(self, size: int) -> None:
        self.file_bytes -= size

    def run(self, job: Evictable) -> None:
        self._paused.pop(job, None)
        self._running.add(job)
        self._make_room()

    def pause(self, job: Evictable, size: int) -> None:
        self._running.discard(job)
        self._paused[job] = size

    def forget(self, job: Evictable) -> None:
        self._running.discard(job)
        self._paused.pop(job, None)

    def _make_room(self) -> None:
        room = self._total - self.file_bytes - len(self._running) * self.worker_limit
        while self._paused and sum(self._paused.values()) > room:
            longest_paused = next(iter(self._paused))
            del self._paused[longest_paused]
            longest_paused.evict()
