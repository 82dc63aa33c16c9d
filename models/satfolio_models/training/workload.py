"""Makes runs that were capped unevenly, to fit a budget, fit for training."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.tables.scenario import RunStatus, Scenario
from satfolio_models.training.borrowing import borrow

_FAIR_TRY_SHARE = 0.19
"""Of the cutoff."""
_LEAST_GAIN = 0.02


def tried_enough(scenario: Scenario) -> Array:
    """A formula that nobody solved in a moment would pass for an easy one in training, and a hopeless one in tests."""
    return np.asarray(scenario.solved.any(1) | (scenario.runtime.max(1) >= _FAIR_TRY_SHARE * scenario.cutoff))


@dataclass(frozen=True)
class Recipe:
    lender: Scenario | None
    """More formulas, for a scenario with few."""
    proven: Collection[str]
    """Solvers that stay whatever they show. The others must earn their place."""

    def prepare(self, own: Scenario) -> Scenario:
        """Cross-validation applies this to each training fold, so it never sees the formulas that judge it."""
        own = _with_level_caps(own.with_solvers(self._members(own)))
        return own if self.lender is None else borrow(own, self.lender)

    def _members(self, own: Scenario) -> list[str]:
        """Adds, best first, each solver that shortens the oracle's PAR-2 by enough."""
        times = dict(
            zip(own.solver_names, np.minimum(own.solve_time, 2 * own.cutoff)[own.solved.any(1)].T, strict=True)
        )
        members = [name for name in times if name in self.proven]
        while others := [name for name in times if name not in members]:
            oracle = np.min([times[name] for name in members] or [np.inf], axis=0)
            totals = {name: np.minimum(oracle, times[name]).sum() for name in others}
            best = min(totals, key=totals.__getitem__)
            if totals[best] >= (1 - _LEAST_GAIN) * oracle.sum():
                break
            members.append(best)
        return members


def _with_level_caps(scenario: Scenario) -> Scenario:
    """Trainers guess a stopped run's time from its cap, so one stopped before the winner's time would look good."""
    bar = np.where(scenario.solved.any(1), scenario.solve_time.min(1), scenario.runtime.max(1))[:, None]
    stopped = scenario.run_status == RunStatus.TIMEOUT
    return replace(scenario, runtime=np.where(stopped, np.maximum(scenario.runtime, bar), scenario.runtime))
