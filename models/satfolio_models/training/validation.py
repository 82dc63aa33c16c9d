"""Scores SATzilla's procedure on all validation formulas at once. A test holds it equal to replaying the policy."""

from dataclasses import dataclass

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import Observed


@dataclass(frozen=True)
class Choices:
    """Solvers are given by their column."""

    presolvers: tuple[tuple[int, float], ...]
    backup: int
    subset: frozenset[int]


class Validation:
    def __init__(self, scenario: Scenario, observed: Observed, predictions: Array) -> None:
        self.scenario = scenario
        self.observed = observed
        self.solve_time = scenario.solve_time
        self.is_complete = np.array([solver.complete for solver in scenario.solvers])
        self._predictions = predictions

    def score(self, choices: Choices) -> float:
        return float(self.scenario.penalised(self.times(choices)).mean())

    def times(self, choices: Choices) -> Array:
        """When each formula is solved. Anything past the cutoff means that it is not."""
        race, cutoff = _Race(self.solve_time, self.scenario.resumes), self.scenario.cutoff
        for solver, until in choices.presolvers:
            race.run(solver, until)
        race.solved_at = np.minimum(race.solved_at, race.clock + self.observed.solved_after)
        race.clock += self.observed.seconds
        subset = np.array(sorted(choices.subset))
        predictions, choosing = self._predictions[:, subset], self.observed.complete.copy()
        for turn in range(min(len(subset), 1 + int((~self.is_complete[subset]).sum()))):
            best = predictions.argmin(1)
            predictions[race.rows, best] = np.inf
            is_last = self.is_complete[subset[best]]
            race.run(subset[best], choosing * np.where(is_last, cutoff, cutoff / 2 ** (turn + 1)))
            choosing &= ~is_last
        race.run(choices.backup, cutoff)
        return race.solved_at


class _Race:
    """Every formula's clock, as slices are run on all of them."""

    def __init__(self, solve_time: Array, resumes: bool) -> None:
        self.rows = np.arange(len(solve_time))
        self.clock = np.zeros(len(solve_time))
        self.solved_at: Array = np.full(len(solve_time), np.inf)
        self._solve_time = solve_time
        self._reached = np.zeros(solve_time.shape)
        self._resumes = resumes

    def run(self, solver: int | Array, until: float | Array) -> None:
        reached, needed = self._reached[self.rows, solver], self._solve_time[self.rows, solver]
        runs, restarted_at = reached < until, self.clock - reached * self._resumes
        self.solved_at = np.minimum(self.solved_at, np.where(runs & (needed <= until), restarted_at + needed, np.inf))
        self.clock = np.where(runs, restarted_at + until, self.clock)
        self._reached[self.rows, solver] = np.maximum(reached, until)
