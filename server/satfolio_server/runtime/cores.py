"""Shares the cores among requests: the one that has run least goes first.

This is a multilevel feedback queue. Solving times are heavy-tailed, so the longer a request has run, the longer it is
likely to need. A request is at level 0 for its first 30 ms, at level 1 until it has run 120 ms, at level 2 until
480 ms, and so on. A waiting request preempts one of a higher level. Levels grow, so long runs rarely switch.
"""

import asyncio
import heapq
import math
import time
from collections.abc import Callable
from typing import Self

FIRST_SLICE = 0.03
_GROWTH = 4
_TICK = 0.01
# A flood of new requests must not starve older ones: when none has run for this many seconds, one gets a slice.
_LONGEST_STARVATION = 0.1


class CoreLease:
    """One request's claim on one core. A spare one gets only a core that nobody else wants."""

    def __init__(self, cores: "Cores", spare: bool = False) -> None:
        self.spare = spare
        self.must_yield = False
        self.on_yield: Callable[[], None] = lambda: None
        self.waited = 0.0
        self.safe_until = 0.0
        self._cores = cores
        self._used = 0.0
        self._since: float | None = None

    @property
    def is_held(self) -> bool:
        return self._since is not None

    async def take(self) -> None:
        """Wait for a core. If this lease was preempted, it first gives up the one that it holds."""
        if self.must_yield:
            self.release()
        if not self.is_held:
            started = time.monotonic()
            try:
                await self._cores.claim(self)
            finally:
                self.waited += time.monotonic() - started

    def release(self) -> None:
        if self._since is not None:
            self._used += time.monotonic() - self._since
        self._since, self.must_yield = None, False
        self._cores.leave(self)

    def begin(self, now: float) -> None:
        self._since = now

    def level(self, now: float) -> float:
        used = self._used + (0 if self._since is None else now - self._since)
        if self.spare:
            return math.inf
        return 0 if used < FIRST_SLICE else 1 + int(math.log(used / FIRST_SLICE, _GROWTH))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Cores:
    def __init__(self, count: int) -> None:
        self.count = count
        self.holders: set[CoreLease] = set()
        self.waiting: dict[CoreLease, float] = {}
        """The level of each waiting lease, in order of arrival."""
        self._grants: dict[CoreLease, asyncio.Future[None]] = {}
        self._older_last_ran = 0.0
        self._timer: asyncio.TimerHandle | None = None

    async def claim(self, lease: CoreLease) -> None:
        now = time.monotonic()
        if len(self.holders) < self.count:
            self._grant(lease, now)
            return
        self.waiting[lease] = lease.level(now)
        grant = self._grants[lease] = asyncio.get_running_loop().create_future()
        self._preempt(now)
        await grant

    def leave(self, lease: CoreLease) -> None:
        now = time.monotonic()
        if lease in self.holders and 0 < lease.level(now) < math.inf:
            self._older_last_ran = now
        self.holders.discard(lease)
        self.waiting.pop(lease, None)
        self._grants.pop(lease, None)
        while self.waiting and len(self.holders) < self.count:
            del self.waiting[chosen := self._next(now)]
            if not (grant := self._grants.pop(chosen)).cancelled():
                self._grant(chosen, now)
                grant.set_result(None)

    def _grant(self, lease: CoreLease, now: float) -> None:
        self.holders.add(lease)
        lease.begin(now)

    def _next(self, now: float) -> CoreLease:
        level = self.waiting.__getitem__
        if now - self._older_last_ran > _LONGEST_STARVATION:
            self._older_last_ran = now
            if older := min((lease for lease in self.waiting if 0 < level(lease) < math.inf), key=level, default=None):
                older.safe_until = now + FIRST_SLICE
                return older
        return min(self.waiting, key=level)

    def _preempt(self, now: float) -> None:
        """Ask holders to yield to waiters of a lower level, and look again for as long as anyone waits."""
        if preemptible := [lease for lease in self.holders if lease.level(now) and now >= lease.safe_until]:
            preemptible.sort(key=lambda lease: (lease.must_yield, lease.level(now)), reverse=True)
            for holder, level in zip(
                preemptible, heapq.nsmallest(len(preemptible), self.waiting.values()), strict=False
            ):
                if level < holder.level(now):
                    holder.must_yield = True
                    holder.on_yield()
        if self.waiting and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self._preempt(time.monotonic())
