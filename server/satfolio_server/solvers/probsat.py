"""probSAT (Balint and Schöning, 2012): local search that is guided only by break counts.

Each step picks a random false clause and flips one of its variables. A variable's probability falls with its break
count: the number of clauses that the flip would make false. Steps are very cheap, and this is among the best methods
known for satisfiable uniform random formulas. The default constants are those of the authors' solver, version SC13.2,
except that we choose among them by the mean clause length, not the longest.

Parameters, besides `seed` and `flips` (see `local_search`):
- `polynomial`: with a mean clause length under 3.5, probabilities are proportional to (0.9 + breaks) ** -polynomial.
- `base`: with longer clauses they are proportional to base ** -breaks. The default, 0, picks the base by the clause
  length. Any other value applies this rule to short clauses too.
- `least_progress`: give up once a round of flips (0.15 for each clause, and at least 1000) lowers the number of false
  clauses by less than this fraction. That makes a cheap first try on huge, easy formulas. 0 turns the test off.
"""

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_fraction
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.local_search import local_search
from satfolio_server.solvers.walk import Walk, flip, flip_long, new_walk, restart

# A unit clause, to reach the kernels that simplify for all local searches.
WARM_UP = (b"1 0 -1 2 3 0",)

_MOST_BREAKS = 63
_ROUND_FLIPS = 0.15
"""The length of a round, in flips for each clause."""
_SHORTEST_ROUND = 1000
_LONG_MEAN_LENGTH = 4.5


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return local_search(formula, options, _find_values)


def _find_values(index: ClauseIndex, options: Options) -> Array | None:
    walk, odds = new_walk(index, options.whole("seed")), odds_by_breaks(index, options["polynomial"], options["base"])
    false_count, flips = restart(index, walk), options.whole("flips")
    round_flips = max(_SHORTEST_ROUND, int(_ROUND_FLIPS * len(walk.support))) if options["least_progress"] else flips
    for flips_left in range(flips, 0, -round_flips):
        before, false_count = false_count, walk_on(index, walk, odds, false_count, min(round_flips, flips_left))
        if not false_count:
            return walk.values
        if false_count > (1 - options["least_progress"]) * before:
            break
    return None


def odds_by_breaks(index: ClauseIndex, polynomial: float = 2.06, base: float = 0.0) -> Array:
    """A variable's relative probability of being flipped, indexed by its break count."""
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
    is_long = len(index.codes) > _LONG_MEAN_LENGTH * len(walk.support)
    while false_count and flips:
        code = choose_literal(index, walk, odds, false_count)
        false_count = flip_long(index, walk, code, false_count) if is_long else flip(index, walk, code, false_count)
        flips -= 1
    return false_count
