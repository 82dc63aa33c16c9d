"""Shares time among solvers, given weighted neighbours and the times in which solvers finished them.

A neighbour that solvers finished in T1, T2, ... seconds stands for a formula that they all miss within
t1, t2, ... with probability 1 / (1 + (t1/T1)^k + (t2/T2)^k + ...), where k is `sharpness`.
The smoothing keeps schedules from fitting the training times to the second. Adding the terms, where independent
solvers would multiply their chances, says that a formula which is harder than its neighbour is harder for every
solver.
"""

from dataclasses import dataclass, replace

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.constants import Constants

_MOVED_SHARES = np.array([0.5, 0.3, 0.15, 0.07, 0.03, 0.01, 0.002], np.float32)


@dataclass(frozen=True)
class SchedulingProblem:
    """The solvers that may run, as things stand. All times are in cutoffs."""

    constants: Constants
    speeds: Array
    """T^-k, by solver and neighbour."""
    weights: Array
    odds: Array
    """By neighbour: 1 plus the efforts that have failed so far."""
    reached: Array
    kept: Array
    room: Array
    """The most further time that each solver may get."""

    def only(self, solvers: Array) -> "SchedulingProblem":
        reached, kept, room = self.reached[solvers], self.kept[solvers], self.room[solvers]
        return SchedulingProblem(self.constants, self.speeds[solvers], self.weights, self.odds, reached, kept, room)

    def doubtful(self) -> "SchedulingProblem":
        """Only the neighbours that bear most on sharing: those that the first solver may miss, and some solver gets."""
        if len(self.weights) <= self.constants.most_neighbours:
            return self
        doubt = self.weights / (self.odds + self.new_efforts(self.room[:, None] / 4)[0, 0]) * self.speeds.any(0)
        rows = np.argpartition(doubt, -self.constants.most_neighbours)[-self.constants.most_neighbours :]
        return replace(self, speeds=self.speeds.take(rows, 1), weights=self.weights[rows], odds=self.odds[rows])

    def new_efforts(self, further: Array) -> Array:
        """What further times, by solver and option, add to (t/T)^k: by solver, option and neighbour."""
        reached = self.reached[:, None]
        times = np.maximum(self.kept[:, None] + further, reached)
        return np.asarray(
            (times**self.constants.sharpness - reached**self.constants.sharpness)[..., None] * self.speeds[:, None, :]
        )

    def missed(self, efforts: Array) -> Array:
        """The chance of no answer, so far or with these further efforts."""
        odds = (efforts + self.odds).reshape(-1, len(self.odds))
        return np.asarray(np.divide(1, odds, out=odds) @ self.weights).reshape(efforts.shape[:-1])


def shortlist(problem: SchedulingProblem) -> Array:
    """The best solver alone first, then those that add most to it."""
    alone = problem.new_efforts(problem.room[:, None])[:, 0]
    missed_alone = problem.missed(alone)
    best = missed_alone.argmin()
    together = problem.missed(alone + alone[best]) + missed_alone / 20
    together[best] = -1
    return np.argsort(together, kind="stable")[: problem.constants.most_candidates]


def allot(problem: SchedulingProblem, time_left: float) -> Array:
    """Give all the time to the first solver, then move shares of it while the chance of an answer rises."""
    shares = np.zeros(len(problem.room), np.float32)
    shares[0] = time_left
    current = problem.new_efforts(shares[:, None])[:, 0]
    missed = problem.missed(current[0])
    for _ in range(problem.constants.most_moves):
        donor = shares.argmax()
        moved = shares[donor] * _MOVED_SHARES
        options = shares[:, None] + moved
        options[donor] = shares[donor] - moved
        table = problem.new_efforts(options)
        others = current[np.arange(len(shares)) != donor].sum(0)
        missed_after = problem.missed(table + np.maximum(others - current, 0)[:, None] + table[donor])
        missed_after[donor] = np.inf
        receiver, option = np.unravel_index(missed_after.argmin(), missed_after.shape)
        if missed_after[receiver, option] > missed * (1 - problem.constants.smallest_gain):
            break
        missed = missed_after[receiver, option]
        for solver in (donor, receiver):
            shares[solver], current[solver] = options[solver, option], table[solver, option]
    return shares


def next_slice(problem: SchedulingProblem, time_left: float, resumes: bool) -> tuple[int, float] | None:
    """The solver, and the total time to run it to: of all that the allotment allows, the most chance a second."""
    solvers, constants = shortlist(problem), problem.constants
    problem = problem.only(solvers)
    shares = np.minimum(allot(problem.doubtful(), time_left), problem.room)[:, None]
    trial = np.minimum(constants.trial_share * time_left - problem.kept, problem.room)[:, None]
    further = np.maximum(shares, trial * resumes) * np.float32(constants.slice_ratio) ** -np.arange(
        constants.slice_lengths, dtype=np.float32
    )
    # A slice that restarts is thrown away if it fails. One that resumes must at least double, or there are too many.
    allowed = (further == shares) | (resumes & (further >= problem.kept[:, None]))
    allowed &= (further > 0) & (problem.kept[:, None] + further > 1.001 * problem.reached[:, None])
    if not allowed.any():
        return None
    rows, further = np.nonzero(allowed)[0], further[allowed]
    gain = problem.weights @ (1 / problem.odds) - problem.missed(problem.only(rows).new_efforts(further[:, None]))[:, 0]
    best = (gain / (further + constants.switch_share)).argmax()
    return int(solvers[rows[best]]), float(problem.kept[rows[best]] + further[best])
