"""How long a run may take. Adaptive caps spend little on learning how badly a solver loses."""

from collections.abc import Iterable
from dataclasses import dataclass

from satfolio_server.collection.journal import SOLVED, RunRecord

_TIMES_THE_BEST = 3
_SHORTEST_SHARE = 0.02


@dataclass(frozen=True)
class Caps:
    cutoff: float
    patience: float | None = None
    """With adaptive caps, how long each solver tries a formula that none has solved. Else None."""

    def first_slice(self) -> float:
        """Adaptive runs take turns in doubling slices, so that the best time is known early."""
        return self.cutoff if self.patience is None else self.cutoff * _SHORTEST_SHARE

    def given(self, runs: Iterable[RunRecord]) -> float:
        if self.patience is None:
            return self.cutoff
        best = min((run.seconds for run in runs if run.end in SOLVED), default=None)
        cap = self.patience if best is None else max(_TIMES_THE_BEST * best, self.first_slice())
        return round(min(self.cutoff, cap), 6)
