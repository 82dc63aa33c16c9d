"""Spends a time budget on a workload, in passes with rising caps.

Every pass takes the formulas in the same seeded order, so whatever part of them the time allows is a fair sample.
"""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

from satfolio_models.portfolio import Portfolio
from satfolio_server.configuration.settings import Settings
from satfolio_server.training.collection.caps import PacedCaps
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.solver_scores import SLOWEST_PACE, SolverScores

MOST_FORMULAS = 2000
"""More would make training and each decision slower, for little gain."""


@dataclass(frozen=True)
class Pass:
    ceiling: float
    """The longest run on a formula that no solver has solved, as a share of the cutoff."""
    ends_at: float
    """The pass stops once this share of the budget is spent."""
    boost: float = 1
    """It multiplies the paces, so that spare time goes to the solvers that have had least."""


_PASSES = (
    Pass(1 / 250, ends_at=0.1),
    Pass(1 / 25, ends_at=0.2),
    Pass(1 / 5, ends_at=0.4),
    Pass(1, ends_at=0.88),
    Pass(1, ends_at=1),  # Makes up for the runs that were capped before it was known who wins.
    Pass(1, ends_at=1, boost=4),
    Pass(1, ends_at=1, boost=1 / SLOWEST_PACE),
)


@dataclass(frozen=True)
class _PacedPlan:
    scores: SolverScores
    cutoff: float
    current: Pass

    def caps(self, digest: str) -> PacedCaps:
        paces, leader = self.scores.paces(digest)
        boosted = {name: min(1.0, pace * self.current.boost) for name, pace in paces.items()}
        return PacedCaps(self.cutoff, self.current.ceiling * self.cutoff, boosted, leader)

    def learn(self, digest: str) -> None:
        self.scores.learn(digest)


def sample(files: list[Path], seed: int) -> list[Path]:
    """A random order in which a file's place depends only on its name, so a rerun builds on the same files."""
    return sorted(files, key=lambda path: Random(f"{seed}/{path.name!a}").random())[:MOST_FORMULAS]


async def spend(
    collection: Collection, files: list[Path], settings: Settings, deadline: float, adviser: Portfolio
) -> None:
    """Ends at the deadline, on the monotonic clock, or after the last pass. `adviser` sets the first paces."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(deadline - time.monotonic()), collection.running(settings):
            scores = SolverScores(collection.journal, collection.spec.solvers, collection.cutoff, adviser)
            start = time.monotonic()
            for current in _PASSES:
                for path in files:
                    if time.monotonic() - start >= current.ends_at * (deadline - start):
                        break
                    await collection.measure(path, _PacedPlan(scores, collection.cutoff, current))
