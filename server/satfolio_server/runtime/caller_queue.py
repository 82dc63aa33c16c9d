"""One caller's claims on the cores: which of them runs next, and which have no hope."""

import math
from collections.abc import Iterator

from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.survival import FIRST_SLICE, Outlook, Survival

_USAGE_SECONDS = 0.2
_PACE_SECONDS = 2.0
"""The time constants of two moving averages."""
_NEW_TO_LONG = 3
"""First slices take at most this many times the share of long searches, so that a flood cannot stop those."""
_BACKLOG_SECONDS = 0.1
_MARGIN = 0.9
_HOPELESS = 0.25
"""A search is refused if the queue leaves it less than this share of its chance."""


class CallerQueue:
    def __init__(self, cores: int, now: float) -> None:
        self.new: dict[CoreLease, None] = {}
        """Waiting for their first slice, or the rest of it, in order of arrival."""
        self.long: set[CoreLease] = set()
        """Waiting for more."""
        self.survival = Survival()
        self.last_ran = now
        self._cores = cores
        self._new_holders: set[CoreLease] = set()
        self._long_holders: set[CoreLease] = set()
        self._new_usage = self._long_usage = 0.0
        """The cores that it has had of late, as of `last_ran`."""
        self._pace = float(cores)
        """The cores that its long searches get while some of them wait."""
        self._newest_is_next = False

    def add(self, lease: CoreLease, now: float) -> None:
        if lease.is_new:
            self.new[lease] = None
        else:
            lease.index = self._outlook(lease, now).gittins_index
            self.long.add(lease)

    def discard(self, lease: CoreLease) -> None:
        self._new_holders.discard(lease)
        self._long_holders.discard(lease)
        self.new.pop(lease, None)
        self.long.discard(lease)

    def start(self, lease: CoreLease) -> None:
        self._newest_is_next ^= lease.is_new
        self.discard(lease)
        (self._new_holders if lease.is_new else self._long_holders).add(lease)

    def candidates(self, now: float) -> Iterator[CoreLease]:
        """The next new request and the next long search.

        After a burst, the oldest and the newest take turns, so that an easy request need not wait for all of it.
        """
        new, long = self._usages(now)
        if self.new and not (self.long and new > _NEW_TO_LONG * long):
            oldest = next(iter(self.new))
            is_backlog = now - oldest.created > _BACKLOG_SECONDS
            yield next(reversed(self.new)) if is_backlog and self._newest_is_next else oldest
        if self.long:
            yield min(self.long, key=by_promise)

    def usage(self, lease: CoreLease, now: float) -> float:
        """The cores that count against this lease: those that its caller has had of late, and the others that it holds.

        Long searches do not count against a new request, which thus passes them, whoever they belong to.
        """
        new, long = self._usages(now)
        return (new if lease.is_new else new + long) - (lease in self._new_holders or lease in self._long_holders)

    def charge(self, lease: CoreLease, seconds: float, now: float) -> None:
        """The lease has held a core for the last so many seconds."""
        fading = self._fading(now)
        used = lease.used + seconds * lease.has_begun
        as_long = max(0.0, min(seconds, used - FIRST_SLICE))
        weight, long_weight = (-math.expm1(-part / _USAGE_SECONDS) for part in (seconds, as_long))
        self._new_usage = fading * self._new_usage + weight - long_weight
        self._long_usage = fading * self._long_usage + long_weight
        self.last_ran = now
        if as_long:
            self.survival.ran(lease.used, used)
            self._new_holders.discard(lease)
            self._long_holders.add(lease)
        lease.used = used

    def review(self, now: float, since: float) -> list[tuple[CoreLease, float]]:
        """Works out every long search's index anew. Returns those to refuse, each with the wait that it faced."""
        if not self.long:
            self._pace = self._cores
            return []
        long_usage = self._long_usage * self._fading(now)
        self._pace += (self._pace - long_usage) * math.expm1((since - now) / _PACE_SECONDS)
        outlooks = {lease: self._outlook(lease, now) for lease in self._long_holders | self.long}
        for lease, outlook in outlooks.items():
            lease.index = outlook.gittins_index
        hopeless, wait, pace = [], 0.0, max(self._pace, 1e-3)
        for position, lease in enumerate(sorted(outlooks, key=by_promise)):
            left = lease.deadline - now
            # The next in line for each core stays. So does one that has too little time left to be made again.
            if position >= 2 * math.ceil(self._pace) and lease in self.long and lease.used < left:
                in_turn = self.survival.outlook(lease.used, (left - wait) * min(1, pace))
                if in_turn.chance < _HOPELESS * self.survival.outlook(lease.used, left).chance:
                    hopeless.append((lease, wait))
                    continue
            wait += min(outlooks[lease].seconds, left) / pace
        return hopeless

    def _usages(self, now: float) -> tuple[float, float]:
        fading = self._fading(now)
        return fading * self._new_usage + len(self._new_holders), fading * self._long_usage + len(self._long_holders)

    def _fading(self, now: float) -> float:
        return math.exp((self.last_ran - now) / _USAGE_SECONDS)

    def _outlook(self, lease: CoreLease, now: float) -> Outlook:
        return self.survival.outlook(lease.used, (lease.deadline - now) * _MARGIN * min(1, self._pace))


def by_promise(lease: CoreLease) -> tuple[float, float]:
    """The highest index first, and among equals the first to come."""
    return -lease.index, lease.created
