"""Prepares the runs that were collected on a user's formulas for training.

To fit its time budget, collection stops runs at different caps, often far below the cutoff. Taken as they are, such
censored runs would mislead a trainer. There may also be few formulas, and members that add nothing.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.tables.scenario import RunStatus, Scenario
from satfolio_models.training.borrowing import borrow

_LEAST_CAP_SHARE = 0.19
"""An unsolved formula is kept only if some run on it lasted this fraction of the cutoff."""
_LEAST_GAIN = 0.02


def tried_enough(scenario: Scenario) -> Array:
    """By formula: whether it was solved, or run for long enough to count as hard.

    One with only short censored runs would look easy to a trainer, yet count as a timeout in evaluation.
    """
    return np.asarray(scenario.solved.any(1) | (scenario.runtime.max(1) >= _LEAST_CAP_SHARE * scenario.cutoff))


@dataclass(frozen=True)
class Recipe:
    lender: Scenario | None
    """The scenario to borrow formulas from, if there are too few."""
    proven: Collection[str]
    """The members that are always kept. Any other is kept only if it improves the virtual best solver."""

    def prepare(self, own: Scenario) -> Scenario:
        """Cross-validation applies this to each training fold, so it never sees the formulas that judge it."""
        own = _with_raised_caps(own.with_solvers(self._members(own)))
        return own if self.lender is None else borrow(own, self.lender)

    def _members(self, own: Scenario) -> list[str]:
        """Greedily add each member that lowers the virtual best solver's PAR-2 by at least `_LEAST_GAIN`."""
        times = dict(
            zip(own.solver_names, np.minimum(own.solve_time, 2 * own.cutoff)[own.solved.any(1)].T, strict=True)
        )
        members = [name for name in times if name in self.proven]
        while others := [name for name in times if name not in members]:
            virtual_best = np.min([times[name] for name in members] or [np.inf], axis=0)
            totals = {name: np.minimum(virtual_best, times[name]).sum() for name in others}
            best = min(totals, key=totals.__getitem__)
            if totals[best] >= (1 - _LEAST_GAIN) * virtual_best.sum():
                break
            members.append(best)
        return members


def _with_raised_caps(scenario: Scenario) -> Scenario:
    """Raise each censored run's cap to the best runtime on its formula or, if it is unsolved, to the longest run.

    Trainers impute a censored runtime from its cap, so a run that was stopped early could look faster than the winner.
    """
    least_cap = np.where(scenario.solved.any(1), scenario.solve_time.min(1), scenario.runtime.max(1))[:, None]
    stopped = scenario.run_status == RunStatus.TIMEOUT
    return replace(scenario, runtime=np.where(stopped, np.maximum(scenario.runtime, least_cap), scenario.runtime))
