"""Scores the solvers on a workload, so that a time budget goes mostly to those that may win.

The scores start from a bundle's predictions, and move to the measured speeds as runs come in. Each becomes a pace: the
factor by which that solver's caps are shortened (see `PacedCaps`).
"""

import math

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.portfolio import Portfolio
from satfolio_server.catalog.members import Member
from satfolio_server.training.collection.caps import best_run, is_futile
from satfolio_server.training.collection.records import SOLVED, TIME_UP, Records

SLOWEST_PACE = 1 / 32
_ALL_OTHER_PACES = 3
"""The most that the paces add up to, beside those of the leader and the best complete solver."""
_PRIOR_FORMULAS = 2
"""The bundle's predictions weigh as much as this many measured formulas."""
_LEAST_PRIOR, _UNKNOWN_SOLVER_PRIOR = 0.25, 0.7
_NEGLIGIBLE_SHARE = 0.002
"""Of the cutoff: times that differ by less are a draw."""


class SolverScores:
    """A solver's score is the weighted mean, over formulas, of the fastest time divided by its own.

    Hard formulas weigh more. A run that was capped before the fastest time says little, so it counts as only a small
    part of a failure. Otherwise a solver whose caps were once shortened could never recover.
    """

    def __init__(self, records: Records, solvers: list[Member], cutoff: float, adviser: Portfolio) -> None:
        self._records = records
        self._solvers = solvers
        self._cutoff = cutoff
        self._adviser = adviser
        self._evidence: dict[str, Array] = {}
        self._totals = np.zeros((3, len(solvers)))
        for digest in records.formulas:
            self.learn(digest)

    def learn(self, digest: str) -> None:
        if (evidence := self._weigh(digest)) is not None:
            self._totals += evidence - self._evidence.get(digest, 0)
            self._evidence[digest] = evidence

    def paces(self, digest: str) -> tuple[dict[str, float], str]:
        """Each solver's pace on this formula, and the name of the solver with the best score."""
        speeds, trials, weights = self._totals
        prior_weight = _PRIOR_FORMULAS * (weights[0] / len(self._evidence) if self._evidence else 1)
        scores = (speeds + prior_weight * self._prior(digest)) / (trials + prior_weight)
        leader = int(scores.argmax())
        at_full_pace = [leader, int((scores * [solver.always_answers for solver in self._solvers]).argmax())]
        paces = np.square(scores / scores[leader])
        paces[at_full_pace] = 0
        paces = np.maximum(paces / max(1, paces.sum() / _ALL_OTHER_PACES), SLOWEST_PACE)
        paces[at_full_pace] = 1
        names = [solver.name for solver in self._solvers]
        return dict(zip(names, paces.tolist(), strict=True)), names[leader]

    def _weigh(self, digest: str) -> Array | None:
        """Three rows by solver, each times the formula's weight: its relative speed, how much its run counts, and 1.

        None if no solver has solved the formula.
        """
        runs, margin = self._records.runs(digest), _NEGLIGIBLE_SHARE * self._cutoff
        if not (best := best_run(runs.values())):
            return None
        evidence = np.zeros((3, len(self._solvers)))
        for column, solver in enumerate(self._solvers):
            run = runs.get(solver.name)
            if run and run.end in SOLVED:
                evidence[:2, column] = (best.seconds + margin) / (run.seconds + margin), 1
            elif is_futile(solver, best) or (run and run.end != TIME_UP):
                evidence[1, column] = 1
            elif run:
                evidence[1, column] = min(1, run.cap / (2 * best.seconds + margin)) ** 2
        evidence[2] = 1
        return evidence * math.sqrt(max(run.seconds for run in runs.values()) + margin)

    def _prior(self, digest: str) -> Array:
        adviser, measured = self._adviser, self._records.features[digest]
        values = adviser.feature_vector({name: record.values or None for name, record in measured.items()})
        priors = {}
        if values is not None and (chances := adviser.selector.forecast(values, self._cutoff).chances) is not None:
            shares = chances / max(chances.max(), 1e-9)
            priors = dict(zip(adviser.solver_names, _LEAST_PRIOR + (1 - _LEAST_PRIOR) * shares, strict=True))
        return np.array([priors.get(solver.name, _UNKNOWN_SOLVER_PRIOR) for solver in self._solvers])
