"""PAWS, the pure additive weighting scheme (Thornton, Pham, Bain and Ferreira, 2004).

This local search gives every clause a weight, and greedily flips variables to lower the total weight of the false
clauses. In a local minimum, it adds 1 to the weight of each false clause, until some flip pays again. Every so often it
takes 1 from all raised weights, so that old minima are forgotten. This is strong on graph colouring and van der Waerden
formulas.

Parameters, besides `seed` and `flips` (see `local_search`):
- `decay_period`: the number of weight increases between two decreases. The best value differs widely between formulas,
  so the default, 0, cycles through several.
- `sideways`: in a local minimum, the probability of trying a flip that leaves the cost equal before raising weights.
"""

import itertools
from typing import NamedTuple

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, helper, kernel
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

_DECAY_PERIODS = (4, 5, 10, 30, 6, 4, 3)
_STEPS_PER_PERIOD = 200_000


class Raised(NamedTuple):
    """The clauses that weigh more than 1."""

    clauses: Array
    size: Array


def new_raised(walk: Walk) -> Raised:
    return Raised(np.zeros(len(walk.support), np.uint32), np.zeros(1, np.uint32))


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return local_search(formula, options, _find_values)


def _find_values(index: ClauseIndex, options: Options) -> Array | None:
    walk, flips = new_walk(index, options.whole("seed")), options.whole("flips")
    periods = [options.whole("decay_period")] if options["decay_period"] else _DECAY_PERIODS
    false_count = restart(index, walk)
    weighting, raised = new_weighting(index, walk, 1, options["sideways"]), new_raised(walk)
    for steps_left, period in zip(range(flips, 0, -_STEPS_PER_PERIOD), itertools.cycle(periods)):
        false_count = walk_on(index, walk, weighting, raised, period, false_count, min(steps_left, _STEPS_PER_PERIOD))
        if not false_count:
            return walk.values
    return None


@kernel
def walk_on(
    index: ClauseIndex, walk: Walk, weighting: Weighting, raised: Raised, period: int, false_count: int, steps: int
) -> int:
    """A step is a flip or a change of weights. Returns the number of false clauses."""
    minima = 0
    while false_count and steps:
        variable = choose_variable(index, walk, weighting, false_count)
        if variable == NO_VARIABLE:
            _raise_false_clauses(index, walk, weighting, raised, false_count)
            minima += 1
            if minima == period:
                _decay(index, walk, weighting, raised)
                minima = 0
        else:
            false_count = flip_weighted(index, walk, weighting, np.uint32(variable), false_count)
        steps -= 1
    return false_count


@helper
def _raise_false_clauses(
    index: ClauseIndex, walk: Walk, weighting: Weighting, raised: Raised, false_count: int
) -> None:
    for clause in walk.false_clauses[:false_count]:
        if weighting.weights[clause] == 1:
            raised.clauses[raised.size[0]] = clause
            raised.size[0] += 1
        add_weight(index, walk, weighting, clause, 1)


@helper
def _decay(index: ClauseIndex, walk: Walk, weighting: Weighting, raised: Raised) -> None:
    kept = 0
    for clause in raised.clauses[: raised.size[0]]:
        add_weight(index, walk, weighting, clause, -1)
        raised.clauses[kept] = clause
        kept += weighting.weights[clause] > 1
    raised.size[0] = kept
