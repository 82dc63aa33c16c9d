"""How long a run may take. Adaptive caps spend little on learning how badly a solver loses."""

from collections.abc import Iterable
from dataclasses import dataclass

from satfolio_server.collection.records import SOLVED, RunRecord
from satfolio_server.solvers.catalog import Solver

_TIMES_THE_BEST = 2
_SHORTEST_SHARE = 0.01


@dataclass(frozen=True)
class Caps:
    cutoff: float
    patience: float | None = None
    """With adaptive caps, how long each solver tries a formula that none has solved. Else None."""

    def first_slice(self) -> float:
        """Adaptive runs take turns in doubling slices, so that the best time is known early."""
        return self.cutoff if self.patience is None else self.cutoff * _SHORTEST_SHARE

    def given(self, runs: Iterable[RunRecord], solver: Solver) -> float:
        """0 if the run is not worth making, because the solver cannot give the known answer."""
        if self.patience is None:
            return self.cutoff
        best = min((run for run in runs if run.end in SOLVED), key=lambda run: run.seconds, default=None)
        if best and solver.finds_only not in ("", best.end):
            return 0.0
        cap = max(_TIMES_THE_BEST * best.seconds, self.first_slice()) if best else self.patience
        return round(min(self.cutoff, cap), 6)
