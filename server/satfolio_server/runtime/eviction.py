"""Chooses the work to give up when memory is short: that which is cheapest to redo, and fairest to take."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Protocol

from satfolio_server.runtime.account import Account


class Evictable(Protocol):
    account: Account
    until: float
    """The end of the slice that it is in, whether running or preempted. Between slices, 0."""

    @property
    def seconds_to_redo(self) -> float: ...

    @property
    def is_idle(self) -> bool:
        """Whether no request is waiting for it, as with a session between its queries."""

    def measure(self) -> int:
        """Its memory now."""

    def evict(self) -> None: ...


def choose_victim(sizes: Mapping[Evictable, int]) -> Evictable:
    """The cheapest run of the caller that holds most. Each caller's dearest run is left until last."""
    longest: dict[Account, float] = {}
    held: Counter[str] = Counter()
    for run, size in sizes.items():
        longest[run.account] = max(longest.get(run.account, 0.0), run.seconds_to_redo)
        held[run.account.caller] += size

    def cost(run: Evictable) -> float:
        """A run that its request plans to take much further than the others ranks above them from its start."""
        return max(run.seconds_to_redo, min(run.until / 2, math.nextafter(longest[run.account], math.inf)))

    cheapest_first = sorted(sizes, key=cost)
    dearest = {run.account.caller: run for run in cheapest_first}
    others = (run for run in cheapest_first if run is not dearest[run.account.caller])
    return max(others, key=lambda run: held[run.account.caller], default=cheapest_first[0])
