"""One account of all memory: workers as measured, and each request's files and replies.

The sum stays within the total, because in a container one kill by the kernel ends everything. Files are refused before
they take what the cores' workers may need, so running workers always fit. Paused ones stay in whatever is unused.
Running workers are measured the more often, the closer they or the sum are to a limit.
"""

import asyncio
import time
from collections import Counter

from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.runtime.account import Account
from satfolio_server.runtime.eviction import Evictable, choose_victim
from satfolio_server.text.sizes import GIB, MIB, format_size

_FASTEST_GROWTH = 4 * GIB
"""Bytes a second, for one worker."""
_SHORTEST_WATCH, _LONGEST_WATCH = 0.01, 1.0
_WATCH_SHARE = 0.05
"""Of the daemon's time, at most."""
_SMALL_RUN = 24 * MIB
"""A running worker of this size is never evicted, so that easy requests pass whatever else is held."""


class Ledger:
    def __init__(self, total: int, cores: int, worker_limit: int, queue_bytes: int | None = None) -> None:
        self.worker_limit = worker_limit
        self.file_room = total - cores * worker_limit
        self.file_bytes = 0
        self.most_paused = 64 * cores
        self.evictions = 0
        self._queue_bytes = min(self.file_room, queue_bytes or self.file_room)
        # The rest is for what workers take between two measurements.
        self._usable = total - min(total // 16, int(cores * _FASTEST_GROWTH * _SHORTEST_WATCH))
        self._accounts: set[Account] = set()
        self._by_caller: Counter[str] = Counter()
        self._revoked: set[Account] = set()
        self._running: dict[Evictable, int] = {}
        self._paused: dict[Evictable, int] = {}
        self._watch: asyncio.TimerHandle | None = None
        self._watch_due = self._watch_cost = 0.0

    @property
    def free(self) -> int:
        files = self.file_bytes - sum(account.size for account in self._revoked)
        return self._usable - files - sum(self._running.values()) - sum(self._paused.values())

    def room_for(self, account: Account, is_upload: bool = False) -> int:
        """How much more the account may hold now.

        A caller has a right to an equal share. If others have filled the room, it borrows from the workers' memory,
        and should they need that, whoever holds most pays it back.
        """
        # A request that is alone never waits, so the queue's bound does not apply to it.
        room = self._queue_bytes if is_upload and self.file_bytes > account.size else self.file_room
        share = room // (len(self._by_caller) + (account.caller not in self._by_caller))
        return max(0, room - self.file_bytes, share - self._by_caller[account.caller])

    def check_room(self, account: Account, growth: int, is_upload: bool = False) -> None:
        if account.size + growth > self.file_room:
            raise LimitError(f"the formula needs more than {format_size(self.file_room)} (memory-total)")
        if growth > self.room_for(account, is_upload):
            raise OverloadError("other requests hold the memory that this formula needs; try again later")

    def record(self, account: Account, change: int) -> None:
        self.file_bytes += change
        self._by_caller[account.caller] += change
        if not self._by_caller[account.caller]:
            del self._by_caller[account.caller]
        if not account.size:
            self._accounts.discard(account)
            self._revoked.discard(account)
        elif change > 0:
            self._accounts.add(account)
            self._make_room()

    def run(self, execution: Evictable) -> None:
        self._running[execution] = self._paused.pop(execution, 0)
        self._make_room()

    def pause(self, execution: Evictable, size: int) -> None:
        self.forget(execution)
        self._paused[execution] = size

    def forget(self, execution: Evictable) -> None:
        self._running.pop(execution, None)
        self._paused.pop(execution, None)

    def has_paused(self, account: Account) -> bool:
        return any(execution.account is account for execution in self._paused)

    def _make_room(self) -> None:
        while len(self._paused) > self.most_paused:
            self._evict(choose_victim(self._paused))
        while (free := self.free) < 0:
            victim, debtor = self._victim(), self._debtor()
            if debtor and debtor.revoke and not (victim and victim.account.caller == debtor.caller):
                self._revoked.add(debtor)
                debtor.revoke(OverloadError("the memory that this request held was needed for others; try again later"))
            elif victim:
                self._evict(victim)
            else:
                break
        if self._running:
            self._watch_in_time(free)

    def _victim(self) -> Evictable | None:
        """A running worker is one only if it would otherwise push out dearer work that is still wanted."""
        if not self._paused:
            return None
        large = {run: size for run, size in self._running.items() if run.until and size > _SMALL_RUN}
        victim = choose_victim(self._paused | large)
        return next((run for run in self._paused if run.is_idle), victim) if victim in large else victim

    def _debtor(self) -> Account | None:
        """While files hold more than their room: the largest request of the caller that holds most."""
        if self.file_bytes - sum(account.size for account in self._revoked) <= self.file_room:
            return None
        revocable = (account for account in self._accounts - self._revoked if account.revoke)
        return max(revocable, key=lambda account: (self._by_caller[account.caller], account.size), default=None)

    def _evict(self, victim: Evictable) -> None:
        self.evictions += 1
        self.forget(victim)
        victim.evict()

    def _watch_in_time(self, free: int) -> None:
        headroom = min(self.worker_limit - max(self._running.values()), free / len(self._running))
        seconds = max(min(headroom / _FASTEST_GROWTH, _LONGEST_WATCH), _SHORTEST_WATCH, self._watch_cost / _WATCH_SHARE)
        if (due := time.monotonic() + seconds) < self._watch_due or not self._watch:
            if self._watch:
                self._watch.cancel()
            self._watch, self._watch_due = asyncio.get_running_loop().call_later(seconds, self._measure), due

    def _measure(self) -> None:
        started, self._watch = time.thread_time(), None
        self._running = {execution: execution.measure() for execution in self._running}
        self._watch_cost = time.thread_time() - started
        self._make_room()
