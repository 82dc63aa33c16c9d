"""probSAT (Balint and Schöning, 2012): flip a variable of a random false clause, less likely the more it breaks.

The best local search known for uniform random formulas. The walk can find an assignment but never refute.
"""

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_fraction
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.local_search import local_search
from satfolio_server.solvers.walk import Walk, flip, flip_sifting, new_walk, restart

# A unit clause, to reach the kernels that simplify for all local searches.
WARM_UP = (b"1 0 -1 2 3 0",)

_MOST_BREAKS = 63
_FLIPS_A_ROUND = 0.15
"""For each clause."""
_FEWEST_FLIPS = 1000
_SIFT_ABOVE_MEAN_LENGTH = 4.5


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return local_search(formula, options, _find_values)


def _find_values(index: ClauseIndex, options: Options) -> Array | None:
    """With `least_progress`, it gives up once a round of flips removes a smaller share of the false clauses."""
    walk, odds = new_walk(index, options.whole("seed")), odds_by_breaks(index, options["polynomial"], options["base"])
    false_count, flips = restart(index, walk), options.whole("flips")
    a_round = max(_FEWEST_FLIPS, int(_FLIPS_A_ROUND * len(walk.support))) if options["least_progress"] else flips
    for flips_left in range(flips, 0, -a_round):
        before, false_count = false_count, walk_on(index, walk, odds, false_count, min(a_round, flips_left))
        if not false_count:
            return walk.values
        if false_count > (1 - options["least_progress"]) * before:
            break
    return None


def odds_by_breaks(index: ClauseIndex, polynomial: float = 2.06, base: float = 0.0) -> Array:
    """Without a `base`, polynomial decay for clauses of three literals, and exponential decay for longer ones."""
    length = len(index.codes) / max(1, len(index.clause_starts) - 1)
    breaks = np.arange(_MOST_BREAKS + 1.0)
    if length < 3.5 and not base:
        return (0.9 + breaks) ** -polynomial
    return max(1.0, base or np.interp(length, [4, 5, 6, 7], [2.85, 3.7, 5.1, 5.4])) ** -breaks


@helper
def choose_literal(index: ClauseIndex, walk: Walk, odds: Array, false_count: int) -> int:
    codes = clause_of(index, walk.false_clauses[np.uint32(random_below(walk.random, false_count))])
    total = 0.0
    for code in codes:
        total += odds[min(walk.breaks[code >> 1], _MOST_BREAKS)]
    rest, chosen = total * random_fraction(walk.random), 0
    for position in range(len(codes) - 1):
        rest -= odds[min(walk.breaks[codes[position] >> 1], _MOST_BREAKS)]
        chosen += rest > 0
    return codes[chosen]  # type: ignore[no-any-return]


@kernel
def walk_on(index: ClauseIndex, walk: Walk, odds: Array, false_count: int, flips: int) -> int:
    """Flip until no clause is false or the flips are used up. Returns the number of false clauses."""
    sift = len(index.codes) > _SIFT_ABOVE_MEAN_LENGTH * len(walk.support)
    while false_count and flips:
        code = choose_literal(index, walk, odds, false_count)
        false_count = flip_sifting(index, walk, code, false_count) if sift else flip(index, walk, code, false_count)
        flips -= 1
    return false_count
