"""DDFW, divide and distribute fixed weights (Ishtaiwi, Thornton, Sattar and Pham, 2005).

This local search gives every clause a weight, and greedily flips variables to lower the total weight of the false
clauses. In a local minimum, each false clause takes weight from a donor: a true clause, usually the heaviest that
shares a literal with it. Weight thus gathers on the clauses that are hard to satisfy, and since the total never
changes, it needs no decay. This is strong on combinatorial formulas, such as colourings of Pythagorean triples.

The rule for how much weight moves, and its defaults, follow TaSSAT (Chowdhury, Codel and Heule, 2024). Every clause
starts with a weight of 1000. A donor that has exactly that weight gives all of it.

Parameters, besides `seed` and `flips` (see `local_search`):
- `fixed_transfer` and `relative_transfer`: any other donor gives this fixed weight plus this fraction of its own.
- `random_donor`: the probability that the donor is a random true clause instead of the heaviest neighbour.
- `sideways`: in a local minimum, the probability of trying a flip that leaves the cost equal before moving weight.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_fraction
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.local_search import local_search
from satfolio_server.solvers.walk import Walk, new_walk, restart
from satfolio_server.solvers.weighted_walk import (
    NO_VARIABLE,
    Weighting,
    add_weight,
    choose_variable,
    flip_weighted,
    new_weighting,
)

FIRST_WEIGHT = 1000
_MOST_NEIGHBOURS_PER_LITERAL = 64
_MOST_DRAWS = 100
_NO_DONOR = -1


class Transfers(NamedTuple):
    """The parameters `fixed_transfer`, `relative_transfer` and `random_donor`."""

    fixed: int
    relative: float
    random_donor: float


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return local_search(formula, options, _find_values)


def _find_values(index: ClauseIndex, options: Options) -> Array | None:
    walk = new_walk(index, options.whole("seed"))
    false_count = restart(index, walk)
    weighting = new_weighting(index, walk, FIRST_WEIGHT, options["sideways"])
    transfers = Transfers(options.whole("fixed_transfer"), options["relative_transfer"], options["random_donor"])
    return None if walk_on(index, walk, weighting, transfers, false_count, options.whole("flips")) else walk.values


@kernel
def walk_on(
    index: ClauseIndex, walk: Walk, weighting: Weighting, transfers: Transfers, false_count: int, steps: int
) -> int:
    """A step is a flip or a change of weights. Returns the number of false clauses."""
    while false_count and steps:
        variable = choose_variable(index, walk, weighting, false_count)
        if variable == NO_VARIABLE:
            for clause in walk.false_clauses[:false_count]:
                _take_weight(index, walk, weighting, transfers, clause)
        else:
            false_count = flip_weighted(index, walk, weighting, np.uint32(variable), false_count)
        steps -= 1
    return false_count


@helper
def _take_weight(index: ClauseIndex, walk: Walk, weighting: Weighting, transfers: Transfers, clause: int) -> None:
    donor = _NO_DONOR
    if random_fraction(walk.random) >= transfers.random_donor:
        donor = _heaviest_neighbour(index, walk, weighting, clause)
    if donor == _NO_DONOR:
        donor = _random_donor(walk, weighting)
    if donor != _NO_DONOR:
        weight = weighting.weights[donor]
        amount = weight if weight == FIRST_WEIGHT else min(weight, transfers.fixed + int(transfers.relative * weight))
        add_weight(index, walk, weighting, donor, -amount)
        add_weight(index, walk, weighting, clause, amount)


@helper
def _heaviest_neighbour(index: ClauseIndex, walk: Walk, weighting: Weighting, clause: int) -> int:
    """The heaviest true clause that shares a literal with this one and has at least the initial weight, if any."""
    heaviest, most = _NO_DONOR, FIRST_WEIGHT - 1
    for code in clause_of(index, clause):
        neighbours = clauses_with(index, code)
        excess = len(neighbours) - _MOST_NEIGHBOURS_PER_LITERAL
        first = random_below(walk.random, excess + 1) if excess > 0 else 0
        for neighbour in neighbours[first : first + _MOST_NEIGHBOURS_PER_LITERAL]:
            if weighting.weights[neighbour] > most and walk.support[neighbour]:
                heaviest, most = neighbour, weighting.weights[neighbour]
    return heaviest


@helper
def _random_donor(walk: Walk, weighting: Weighting) -> int:
    """A random true clause with at least the initial weight.

    If the draws find none, a lighter one is taken. Otherwise the search could stall for good on a small formula.
    """
    donor = _NO_DONOR
    for _ in range(_MOST_DRAWS):
        clause = random_below(walk.random, len(walk.support))
        if walk.support[clause] and weighting.weights[clause] > 0:
            donor = clause
            if weighting.weights[clause] >= FIRST_WEIGHT:
                break
    return donor
