"""Local-search probing: short runs of WalkSAT, with and without noise.

Each step picks a random false clause and flips the variable that breaks the fewest clauses or, with the probability of
the noise, a random one. How fast and how far the number of false clauses falls predicts whether local search will solve
the formula.
"""

import numpy as np

from satfolio_server.features.probe import Probe, after_propagation
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.formula.propagation import Simplified
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel, random_below, random_fraction
from satfolio_server.solvers.claim import NoValues
from satfolio_server.solvers.walk import Walk, flip, new_walk, restart

NOISES = (0.0, 0.4)
RUNS = 4
FLIPS_PER_VARIABLE = 30
_WORK_PER_RUN = 300_000
"""The number of literals and occurrences to read before a run stops."""
STALL = 10
"""A walk is at its first local minimum when this many flips bring no new best."""


def walks(formula: Formula) -> Probe:
    return after_propagation("local_search", formula, _probe)


def _probe(simplified: Simplified) -> Probe:
    index = simplified.index
    walk, clauses = new_walk(index, seed=1), len(index.clause_starts) - 1
    history = np.empty(1 + min(FLIPS_PER_VARIABLE * len(walk.values), _WORK_PER_RUN), np.int64)
    values: list[float] = []
    claim: Array | NoValues = NoValues.GAVE_UP
    for noise in NOISES:
        runs = []
        for _ in range(RUNS):
            history[0] = restart(index, walk)
            runs.append(_describe(history[: _record_walk(index, walk, noise, history)]))
            if runs[-1][0] == 0:
                claim = walk.values.copy()
        best, step_of_best, gain, stall_step, stall_gain, late = np.mean(runs, axis=0)
        variation = np.std([run[0] for run in runs]) / best if best else 0.0
        variables = len(walk.values)
        values += [best, variation, best / clauses, step_of_best / variables, gain]
        values += [stall_step / variables, stall_gain, late / clauses]
    return Probe(values, claim)


def _describe(false_counts: Array) -> tuple[float, ...]:
    best_so_far = np.minimum.accumulate(false_counts)
    start, best, step_of_best = false_counts[0], best_so_far[-1], int(false_counts.argmin())
    stalls = best_so_far[STALL:] == best_so_far[: max(0, len(false_counts) - STALL)]
    stall_step = int(stalls.argmax()) if stalls.any() else step_of_best
    stall_gain = (start - best_so_far[stall_step]) / max(1, start - best)
    late = false_counts[len(false_counts) // 2 :].mean()
    return best, step_of_best, (start - best) / max(1, step_of_best), stall_step, stall_gain, late


@kernel
def _record_walk(index: ClauseIndex, walk: Walk, noise: float, false_counts: Array) -> int:
    """Walk, and record the number of false clauses after each flip. Returns the number of entries in `false_counts`.

    The caller sets the first entry, for the starting assignment.
    """
    steps, work = 1, 0
    while steps < len(false_counts) and false_counts[steps - 1] and work < _WORK_PER_RUN:
        codes = clause_of(index, walk.false_clauses[random_below(walk.random, false_counts[steps - 1])])
        chosen = at_random = codes[random_below(walk.random, len(codes))]
        for code in codes:
            if walk.breaks[code >> 1] < walk.breaks[chosen >> 1]:
                chosen = code
        if random_fraction(walk.random) < noise and walk.breaks[chosen >> 1]:
            chosen = at_random
        false_counts[steps] = flip(index, walk, chosen, false_counts[steps - 1])
        work += len(codes) + len(clauses_with(index, chosen)) + len(clauses_with(index, chosen ^ 1))
        steps += 1
    return steps
