"""Shares the cores among callers and their requests.

A core goes to the caller that has had least of late. A caller's new requests come before its long searches, since most
are answered within their first 30 ms. Its long searches go in order of their Gittins index (`survival.py`), and those
that would only time out in the queue are refused (`caller_queue.py`). Spare leases get what nobody else wants.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from satfolio_server.errors import OverloadError
from satfolio_server.runtime.caller_queue import CallerQueue, by_promise
from satfolio_server.runtime.lease import CoreLease

_TICK = 0.01
_REVIEW_SECONDS, _REVIEW_SECONDS_A_LEASE = 0.02, 1e-4
_SECONDS_TO_FORGET_A_CALLER = 60
# A switch costs time and a warm cache, so these keep near ties from causing one.
_SHORTEST_TURN = 0.02
_CLEAR_LEAD_IN_USAGE = 0.5
_ROUNDING = 1e-9
_CLEAR_LEAD_IN_INDEX = 2


@dataclass
class _Turn:
    charged_until: float
    safe_until: float


class Cores:
    def __init__(self, count: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.count = count
        self.clock = clock
        self.holders: dict[CoreLease, _Turn] = {}
        self.waiting: dict[CoreLease, asyncio.Future[None]] = {}
        self._queues: dict[str, CallerQueue] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._reviewed = clock()

    def claim(self, lease: CoreLease) -> asyncio.Future[None] | None:
        """None if the lease has a core at once."""
        now = self.clock()
        if lease.caller not in self._queues:
            self._forget_idle_callers(now)
            self._queues[lease.caller] = CallerQueue(self.count, now)
        if len(self.holders) < self.count:
            self._start(lease, now)
            return None
        grant = self.waiting[lease] = asyncio.get_running_loop().create_future()
        if not lease.spare:
            self._queues[lease.caller].add(lease, now)
        self._dispatch(now)
        return grant

    def leave(self, lease: CoreLease, is_answered: bool = False) -> None:
        now = self.clock()
        if lease in self.holders:
            self.charge(lease, now)
            del self.holders[lease]
        self.waiting.pop(lease, None)
        if queue := self._queues.get(lease.caller):
            queue.discard(lease)
            if is_answered and now < lease.deadline - _TICK:
                queue.survival.answered(lease.used)
        self._dispatch(now)

    def charge(self, lease: CoreLease, now: float) -> None:
        turn = self.holders[lease]
        if not lease.spare:
            self._queues[lease.caller].charge(lease, now - turn.charged_until, now)
        turn.charged_until = now

    def _dispatch(self, now: float) -> None:
        """Give out the free cores, ask one holder to yield if it should, and look again for as long as anyone waits."""
        if not self.waiting:
            return
        for holder in self.holders:
            self.charge(holder, now)
        while self.waiting and len(self.holders) < self.count:
            chosen = next(iter(self._candidates(now) or self.waiting))
            if (grant := self.waiting.pop(chosen)).cancelled():
                self._queues[chosen.caller].discard(chosen)
            else:
                self._start(chosen, now)
                grant.set_result(None)
        if candidates := self._candidates(now):
            self._preempt(candidates, now)
            self._timer = self._timer or asyncio.get_running_loop().call_later(_TICK, self._tick)

    def _candidates(self, now: float) -> list[CoreLease]:
        """The best of each caller's waiting leases, and the most deserving of those first."""
        leases = [lease for queue in self._queues.values() for lease in queue.candidates(now)]
        return sorted(leases, key=lambda lease: self._usage(lease, now)) if len(leases) > 1 else leases

    def _start(self, lease: CoreLease, now: float) -> None:
        is_contested = not lease.spare and any(queue.new for queue in self._queues.values())
        self.holders[lease] = _Turn(now, now + _SHORTEST_TURN * (is_contested and not lease.is_new))
        if not lease.spare:
            self._queues[lease.caller].start(lease)

    def _preempt(self, candidates: list[CoreLease], now: float) -> None:
        if sum(holder.must_yield for holder in self.holders) >= sum(
            len(queue.new) + len(queue.long) for queue in self._queues.values()
        ):
            return
        holders = [lease for lease, turn in self.holders.items() if now >= turn.safe_until and not lease.must_yield]
        holders.sort(key=lambda lease: (lease.spare, self._usage(lease, now), by_promise(lease)), reverse=True)
        for waiter in candidates:
            if holder := next((holder for holder in holders if self._outranks(waiter, holder, now)), None):
                holder.must_yield = True
                holder.on_yield()
                return

    def _outranks(self, waiter: CoreLease, holder: CoreLease, now: float) -> bool:
        if holder.spare:
            return True
        lead = self._usage(holder, now) - self._usage(waiter, now)
        if waiter.is_new:
            return lead > _ROUNDING
        if holder.is_new:
            return False
        if waiter.caller == holder.caller:
            return waiter.index > holder.index * (_CLEAR_LEAD_IN_INDEX if waiter.used < holder.used else 1)
        return lead > _CLEAR_LEAD_IN_USAGE

    def _usage(self, lease: CoreLease, now: float) -> float:
        return 0.0 if lease.spare else self._queues[lease.caller].usage(lease, now)

    def _tick(self) -> None:
        now, self._timer = self.clock(), None
        if now - self._reviewed >= _REVIEW_SECONDS + _REVIEW_SECONDS_A_LEASE * len(self.waiting):
            for holder in self.holders:
                self.charge(holder, now)
            for queue in self._queues.values():
                for lease, wait in queue.review(now, since=self._reviewed):
                    queue.discard(lease)
                    if not (grant := self.waiting.pop(lease)).cancelled():
                        message = f"the request would wait {wait:.3g} s for a core, too long for its timeout"
                        grant.set_exception(OverloadError(f"{message}; try again later", retry_seconds=wait))
            self._reviewed = now
        self._dispatch(now)

    def _forget_idle_callers(self, now: float) -> None:
        active = {lease.caller for lease in (*self.holders, *self.waiting)}
        self._queues = {
            caller: queue
            for caller, queue in self._queues.items()
            if caller in active or now - queue.last_ran < _SECONDS_TO_FORGET_A_CALLER
        }
