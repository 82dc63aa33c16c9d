"""Scores a choice of presolvers, solver subset and backups by replaying recorded runs.

The search in `choices` scores many candidates, so this replays SATzilla's procedure on all formulas at once, with
arrays. A test checks that it agrees with replaying the policy on one formula at a time.
"""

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
        replay, observed = _Replay(self), self._observed
        everyone = np.arange(len(self.scenario))
        for solver, until in choices.presolvers:
            replay.run(everyone, solver, until)
        replay.solved_at = np.minimum(replay.solved_at, replay.clock + observed.solved_after)
        replay.clock += observed.seconds
        subset, rows = np.array(sorted(choices.subset)), replay.still_open(np.flatnonzero(observed.complete))
        replay.run_ranked(rows, subset, self._predictions[np.ix_(rows, subset)])
        rows, backups = replay.still_open(everyone), np.array(choices.backups)
        replay.run_ranked(rows, backups, np.tile(np.arange(len(backups), dtype=float), (len(rows), 1)))
        return replay.solved_at


class _Replay:
    """The time spent on each formula so far, and how long each solver has run on it."""

    def __init__(self, validation: Validation) -> None:
        self.clock = np.zeros(len(validation.scenario))
        self.solved_at: Array = np.full(len(self.clock), np.inf)
        self._reached = np.zeros(validation.solve_time.shape)
        self._validation = validation

    def still_open(self, rows: Array) -> Array:
        return np.asarray(rows[np.isinf(self.solved_at[rows]) & (self.clock[rows] < self._validation.scenario.cutoff)])

    def run(self, rows: Array, solver: int | Array, until: float | Array) -> Array:
        """Run a slice on each row, until the solver's total time is `until`. Returns where it has not failed."""
        reached, needed = self._reached[rows, solver], self._validation.solve_time[rows, solver]
        fail_time = self._validation.fail_time[rows, solver]
        end = np.minimum(until, fail_time)
        runs, started = reached < end, self.clock[rows] - reached * self._validation.scenario.resumes
        solved_at = np.where(runs & (needed <= end), started + needed, np.inf)
        self.solved_at[rows] = np.minimum(self.solved_at[rows], solved_at)
        self.clock[rows] = np.where(runs, started + end, self.clock[rows])
        self._reached[rows, solver] = np.maximum(reached, end)
        return np.asarray(np.maximum(reached, end) < fail_time)

    def run_ranked(self, rows: Array, solvers: Array, ranks: Array) -> None:
        """Run the solvers from the lowest rank up, as `policy.in_ranked_order` does.

        A complete solver keeps all the remaining time unless it fails. An incomplete one gets half of the cutoff, and
        that share halves each time one uses it up.
        """
        cutoff = self._validation.scenario.cutoff
        share = np.full(len(self.clock), cutoff / 2)
        for _ in solvers:
            if not len(rows):
                return
            best = ranks.argmin(1)
            ranks[np.arange(len(rows)), best] = np.inf
            is_complete = self._validation.is_complete[solvers[best]]
            alive = self.run(rows, solvers[best], np.where(is_complete, cutoff, share[rows]))
            share[rows[alive]] /= 2
            goes_on = np.isinf(self.solved_at[rows]) & ~(alive & is_complete)
            rows, ranks = rows[goes_on], ranks[goes_on]
