"""Learns how long a caller's searches take, and from that which of them is most worth a core.

No fixed order suits every workload. Where runtimes are heavy-tailed, the search that has run least is the likeliest to
end soon. Where they are all alike, it is the one that has run most, and sharing the core lets none of them finish.
The Gittins index covers both cases: it is the most answers per second that running a search on can be expected to give.

The distribution of runtimes is a Kaplan-Meier estimate, so searches that are cut off or still running count as
censored. Its hazard is smoothed over a width that follows the spread of the runtimes, or a few chance answers would
pass for a pattern. The prior is heavy-tailed and weak: it decides only about runtimes that no search has reached.
"""

import collections
import itertools
import math
import operator
from typing import NamedTuple

FIRST_SLICE = 0.03
"""A request that has run for longer than this is a long search. Only those are of interest here."""
_GROWTH = 2**0.25
_EDGES = [FIRST_SLICE * _GROWTH**number for number in range(100)]
"""Runtimes are counted in the bins between these, which reach to over a week."""
_PRIOR_HAZARD = 0.05
_PRIOR_WEIGHT = 0.1
_SEARCHES_REMEMBERED = 32
_SMOOTHING = 1.5
_FEWEST_TO_SMOOTH = 8
"""Fewer answers say nothing of the spread: one short and one long would smooth everything away."""


class Outlook(NamedTuple):
    chance: float
    """Of an answer in the time that the search has."""
    gittins_index: float
    seconds: float
    """The expected length of the run that attains the index."""


class Survival:
    def __init__(self) -> None:
        self._entered = [0.0] * len(_EDGES)
        self._answered = [0.0] * len(_EDGES)
        self._last_answers: collections.deque[int] = collections.deque(maxlen=_SEARCHES_REMEMBERED)
        self._hazards: list[float] = []
        self._outlooks: dict[int, list[Outlook]] = {}

    def ran(self, before: float, after: float) -> None:
        """A search's runtime has grown, and it has no answer yet."""
        for passed in range(max(0, _bin(before)), _bin(after)):
            self._count(passed, is_answered=False)

    def answered(self, seconds: float) -> None:
        if (last := _bin(seconds)) >= 0:
            self._last_answers.append(last)
            self._count(last, is_answered=True)

    def outlook(self, used: float, more: float) -> Outlook:
        """For a long search that has run for `used` seconds, and can run for `more`."""
        if more <= 0:
            return Outlook(0.0, 0.0, 0.0)
        if (first := _bin(used)) not in self._outlooks:
            self._outlooks[first] = self._by_horizon(first)
        return self._outlooks[first][max(0, _bin(used + more) - first - 1)]

    def _count(self, number: int, is_answered: bool) -> None:
        kept = 1 - 1 / _SEARCHES_REMEMBERED
        self._entered[number] = kept * self._entered[number] + 1
        self._answered[number] = kept * self._answered[number] + is_answered
        self._hazards, self._outlooks = [], {}

    def _by_horizon(self, first: int) -> list[Outlook]:
        self._hazards = self._hazards or self._smoothed_hazards()
        outlooks, surviving, seconds, best = [], 1.0, 0.0, (0.0, 0.0)
        for edge, hazard in zip(_EDGES[first:], self._hazards[first:], strict=True):
            seconds += surviving * edge * (_GROWTH - 1)
            surviving *= 1 - hazard
            best = max(best, ((1 - surviving) / seconds, seconds))
            outlooks.append(Outlook(1 - surviving, *best))
        return outlooks

    def _smoothed_hazards(self) -> list[float]:
        """For each bin, the chance that a search which reaches it is answered in it."""
        bins = sorted(self._last_answers)
        # The widths of the ranges that hold a quarter of the answers. Around a cluster they are narrow.
        widths = sorted(map(operator.sub, bins[len(bins) // 4 + 1 :], bins))
        reach = int(_SMOOTHING * widths[len(widths) // 3]) if len(bins) >= _FEWEST_TO_SMOOTH else 0
        answered, entered = (_window_sums(counts, reach) for counts in (self._answered, self._entered))
        return [
            (hits + _PRIOR_WEIGHT * _PRIOR_HAZARD) / (trials + _PRIOR_WEIGHT)
            for hits, trials in zip(answered, entered, strict=True)
        ]


def _bin(seconds: float) -> int:
    """-1 within the first slice."""
    return int(math.log(min(seconds, _EDGES[-1]) / FIRST_SLICE, _GROWTH)) if seconds >= FIRST_SLICE else -1


def _window_sums(counts: list[float], reach: int) -> list[float]:
    """For each count, the sum of those that are within reach of it."""
    totals = list(itertools.accumulate([0.0] * (reach + 1) + counts + [0.0] * reach))
    return [after - before for before, after in zip(totals, totals[2 * reach + 1 :], strict=False)]
