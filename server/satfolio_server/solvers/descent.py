"""A short probSAT walk that opens on large formulas. It gives up unless false clauses keep melting away.

Loosely constrained formulas fall to it in a third of the time that CDCL needs. Encodings of circuits and plans
do not, and since they abound in short clauses, they are turned down before anything is built.
"""

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import NoValues, Options, Search
from satfolio_server.solvers.local_search import local_search
from satfolio_server.solvers.probsat import odds_by_breaks, walk_on
from satfolio_server.solvers.walk import new_walk, restart

_MOST_SHORT_CLAUSES = 0.1
_SAMPLED_POSITIONS = 20_000
_LEAST_PROGRESS = 0.7
"""Each round must leave at most this share of the false clauses."""
_FLIPS_A_ROUND = 0.15
"""For each clause."""
_FEWEST_FLIPS = 1000


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    if _share_of_short_clauses(formula.literals) > _MOST_SHORT_CLAUSES:
        return lambda: NoValues.GAVE_UP
    return local_search(formula, options, _find_values)


def _share_of_short_clauses(literals: Array) -> float:
    """Those of one or two literals, among the clauses that end at sampled positions."""
    positions = np.arange(min(len(literals), _SAMPLED_POSITIONS)) * 2_147_483_647 % len(literals)  # A prime stride.
    ends = positions[literals[positions] == 0]
    is_short = (literals.take(ends - 2, mode="wrap") == 0) | (literals.take(ends - 3, mode="wrap") == 0)
    return np.count_nonzero(is_short) / max(1, len(ends))


def _find_values(index: ClauseIndex, flips: int) -> Array | None:
    walk, odds = new_walk(index, seed=1), odds_by_breaks(index)
    round_flips = min(flips, max(_FEWEST_FLIPS, int(_FLIPS_A_ROUND * len(walk.support))))
    false_count = restart(index, walk)
    while false_count:
        before, false_count = false_count, walk_on(index, walk, odds, false_count, round_flips)
        if false_count > _LEAST_PROGRESS * before:
            return None
    return walk.values
