"""How long a run may take: its cap.

Most of a full collection's time goes into learning how badly a solver loses, which tells a selector little. Adaptive
and paced caps stop a solver once it is well behind the fastest one on the same formula.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from satfolio_server.catalog.members import Member
from satfolio_server.training.collection.records import SOLVED, RunRecord

_TIMES_THE_BEST = 2
_SHORTEST_SHARE = 0.01

_PACED_TIMES_THE_BEST = 3
_LEADER_TIMES_THE_BEST = 8
_SHORTEST_PACED_SHARE = 0.002
_SHORTEST_SECONDS = 0.02
"""Two ticks of the CPU clock."""
_FEATURE_SHARE = 0.1
"""A feature group's cap, as a share of the cutoff. It is twice what a bundle gives all its features together."""


@dataclass(frozen=True)
class EvenCaps:
    """The same for every solver."""

    cutoff: float
    patience: float | None = None
    """With adaptive caps, how long each solver tries a formula that none has solved. Else None."""

    def for_features(self) -> float:
        return self.cutoff

    def slice_end(self, solver: Member, round_number: int) -> float:
        """Adaptive runs take turns in doubling slices, so that the best time is known early."""
        return self.cutoff if self.patience is None else self.cutoff * _SHORTEST_SHARE * 2.0**round_number

    def given(self, runs: Iterable[RunRecord], solver: Member) -> float:
        """0 if the run is not worth making, because the solver cannot give the known answer."""
        if self.patience is None:
            return self.cutoff
        best = best_run(runs)
        if best and is_futile(solver, best):
            return 0.0
        cap = max(_TIMES_THE_BEST * best.seconds, self.slice_end(solver, 0)) if best else self.patience
        return round(min(self.cutoff, cap), 6)

    def is_worth_repeating(self, earlier_cap: float, cap: float) -> bool:
        return earlier_cap < cap


@dataclass(frozen=True)
class PacedCaps:
    """A solver's pace, from 0 to 1, multiplies its caps, so that promising solvers get most of the time.

    Even at a slow pace, a solver still finishes on the formulas where it is far ahead of the others.
    """

    cutoff: float
    ceiling: float
    """How long a solver at full pace tries a formula that none has solved."""
    paces: Mapping[str, float]
    leader: str
    """The best solver so far. It runs on after another has answered, since a portfolio is judged against it."""

    def for_features(self) -> float:
        return max(_FEATURE_SHARE * self.cutoff, _SHORTEST_SECONDS)

    def slice_end(self, solver: Member, round_number: int) -> float:
        return self._shortest * max(1.0, self.paces[solver.name] * 2.0 ** (round_number + 1))

    def given(self, runs: Iterable[RunRecord], solver: Member) -> float:
        best, pace = best_run(runs), self.paces[solver.name]
        if not best:
            cap = pace * self.ceiling
        elif is_futile(solver, best):
            return 0.0
        elif solver.name == self.leader:
            cap = max(self.ceiling, _LEADER_TIMES_THE_BEST * best.seconds)
        else:
            cap = pace * _PACED_TIMES_THE_BEST * best.seconds
        return round(min(self.cutoff, max(cap, self._shortest)), 6)

    def is_worth_repeating(self, earlier_cap: float, cap: float) -> bool:
        """Paces keep changing a little, and a repeated run starts again, so only a much longer cap is worth it."""
        return cap >= max(2 * earlier_cap, 4 * self._shortest) or earlier_cap < cap == self.cutoff

    @property
    def _shortest(self) -> float:
        return max(_SHORTEST_PACED_SHARE * self.cutoff, _SHORTEST_SECONDS)


@dataclass(frozen=True)
class ListedCaps:
    """Each listed solver runs once, for its own number of seconds. The others do not run."""

    cutoff: float
    seconds: Mapping[str, float]

    def for_features(self) -> float:
        return self.cutoff

    def slice_end(self, solver: Member, round_number: int) -> float:
        return self.cutoff

    def given(self, runs: Iterable[RunRecord], solver: Member) -> float:
        return min(self.cutoff, round(self.seconds.get(solver.name, 0.0), 6))

    def is_worth_repeating(self, earlier_cap: float, cap: float) -> bool:
        return earlier_cap < cap


Caps = EvenCaps | PacedCaps | ListedCaps


def best_run(runs: Iterable[RunRecord]) -> RunRecord | None:
    return min((run for run in runs if run.end in SOLVED), key=lambda run: run.seconds, default=None)


def is_futile(solver: Member, best: RunRecord) -> bool:
    """Whether the solver cannot give the answer that another has found, as local search cannot refute."""
    return solver.declared.finds_only not in ("", best.end)
