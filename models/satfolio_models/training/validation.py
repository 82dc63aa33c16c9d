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
    backups: tuple[int, ...]
    subset: frozenset[int]


class Validation:
    def __init__(self, scenario: Scenario, observed: Observed, predictions: Array) -> None:
        self.scenario = scenario
        self.solve_time, self.fail_time = scenario.solve_time, scenario.fail_time
        self.is_complete = np.array([solver.complete for solver in scenario.solvers])
        self._observed = observed
        self._predictions = predictions

    def score(self, choices: Choices) -> float:
        return float(self.scenario.penalised(self.times(choices)).mean())

    def times(self, choices: Choices) -> Array:
        """When each formula is solved. Anything past the cutoff means that it is not."""
        race, observed = _Race(self), self._observed
        everyone = np.arange(len(self.scenario))
        for solver, until in choices.presolvers:
            race.run(everyone, solver, until)
        race.solved_at = np.minimum(race.solved_at, race.clock + observed.solved_after)
        race.clock += observed.seconds
        subset, rows = np.array(sorted(choices.subset)), race.still_open(np.flatnonzero(observed.complete))
        race.run_ranked(rows, subset, self._predictions[np.ix_(rows, subset)])
        rows, backups = race.still_open(everyone), np.array(choices.backups)
        race.run_ranked(rows, backups, np.tile(np.arange(len(backups), dtype=float), (len(rows), 1)))
        return race.solved_at


class _Race:
    """Every formula's clock, as slices are run on many of them at once."""

    def __init__(self, validation: Validation) -> None:
        self.clock = np.zeros(len(validation.scenario))
        self.solved_at: Array = np.full(len(self.clock), np.inf)
        self._reached = np.zeros(validation.solve_time.shape)
        self._facts = validation

    def still_open(self, rows: Array) -> Array:
        return np.asarray(rows[np.isinf(self.solved_at[rows]) & (self.clock[rows] < self._facts.scenario.cutoff)])

    def run(self, rows: Array, solver: int | Array, until: float | Array) -> Array:
        """Returns where the solver has not failed."""
        reached, needed = self._reached[rows, solver], self._facts.solve_time[rows, solver]
        fail_time = self._facts.fail_time[rows, solver]
        end = np.minimum(until, fail_time)
        runs, started = reached < end, self.clock[rows] - reached * self._facts.scenario.resumes
        solved_at = np.where(runs & (needed <= end), started + needed, np.inf)
        self.solved_at[rows] = np.minimum(self.solved_at[rows], solved_at)
        self.clock[rows] = np.where(runs, started + end, self.clock[rows])
        self._reached[rows, solver] = np.maximum(reached, end)
        return np.asarray(np.maximum(reached, end) < fail_time)

    def run_ranked(self, rows: Array, solvers: Array, ranks: Array) -> None:
        """As `policy.in_ranked_order`. A complete solver that does not fail uses up the time."""
        cutoff = self._facts.scenario.cutoff
        share = np.full(len(self.clock), cutoff / 2)
        for _ in solvers:
            if not len(rows):
                return
            best = ranks.argmin(1)
            ranks[np.arange(len(rows)), best] = np.inf
            is_complete = self._facts.is_complete[solvers[best]]
            alive = self.run(rows, solvers[best], np.where(is_complete, cutoff, share[rows]))
            share[rows[alive]] /= 2
            goes_on = np.isinf(self.solved_at[rows]) & ~(alive & is_complete)
            rows, ranks = rows[goes_on], ranks[goes_on]
