"""Local search with clause weights: the state and the moves that DDFW and PAWS share.

The search lowers the total weight of the false clauses, and escapes a local minimum by changing the weights. A
variable's gain (often called its score) is the weight of the false clauses that its flip would satisfy, less the weight
of the clauses that it would break. Gains are updated incrementally. Weights are integers, so no rounding error builds
up.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel, random_below, random_fraction
from satfolio_server.solvers.walk import Walk, add_false, remove_false, sole_variable, support_from, true_literals

NO_VARIABLE = -1
_MOST_COMPARED = 64


class Weighting(NamedTuple):
    """Accompanies a `Walk`. `gains` takes the place of its `breaks`, which `flip_weighted` does not update."""

    weights: Array
    gains: Array
    candidates: Array
    """Every variable with a positive gain, and some that have lost it since."""
    is_candidate: Array
    candidate_count: Array
    sideways: float
    """In a local minimum, the probability of trying a flip with a gain of 0."""


def new_weighting(index: ClauseIndex, walk: Walk, weight: int, sideways: float) -> Weighting:
    """The same weight on every clause, for a walk that has its first assignment."""
    variables = len(walk.values)
    weighting = Weighting(
        weights=np.zeros(len(walk.support), np.int64),
        gains=np.zeros(variables, np.int64),
        candidates=np.zeros(variables, np.uint32),
        is_candidate=np.zeros(variables, np.bool_),
        candidate_count=np.zeros(1, np.int64),
        sideways=sideways,
    )
    _add_to_all(index, walk, weighting, weight)
    return weighting


@kernel
def _add_to_all(index: ClauseIndex, walk: Walk, weighting: Weighting, amount: int) -> None:
    for clause in range(len(weighting.weights)):
        add_weight(index, walk, weighting, clause, amount)


@helper
def _add_gain(weighting: Weighting, variable: Any, amount: int) -> None:
    weighting.gains[variable] += amount
    if weighting.gains[variable] > 0 and not weighting.is_candidate[variable]:
        weighting.is_candidate[variable] = True
        weighting.candidates[np.uint32(weighting.candidate_count[0])] = variable
        weighting.candidate_count[0] += 1


@helper
def add_weight(index: ClauseIndex, walk: Walk, weighting: Weighting, clause: int, amount: int) -> None:
    weighting.weights[clause] += amount
    support = walk.support[clause]
    if support == 0:
        for code in clause_of(index, clause):
            _add_gain(weighting, np.uint32(code >> 1), amount)
    elif true_literals(support) == 1:
        _add_gain(weighting, sole_variable(support), -amount)


@helper
def choose_variable(index: ClauseIndex, walk: Walk, weighting: Weighting, false_count: int) -> int:
    """A variable with a positive gain, or sometimes a sideways move. `NO_VARIABLE` means that weights should change."""
    variable = _best_variable(walk, weighting)
    if variable == NO_VARIABLE and random_fraction(walk.random) < weighting.sideways:
        return _sideways_variable(index, walk, weighting, false_count)
    return variable


@helper
def _sideways_variable(index: ClauseIndex, walk: Walk, weighting: Weighting, false_count: int) -> int:
    chosen, seen = NO_VARIABLE, 0
    for clause in walk.false_clauses[:false_count]:
        for code in clause_of(index, clause):
            if weighting.gains[code >> 1] == 0:
                seen += 1
                if random_below(walk.random, seen) == 0:
                    chosen = code >> 1
    return chosen


@helper
def _best_variable(walk: Walk, weighting: Weighting) -> int:
    """The variable that gains most, among a sample if many gain."""
    best, best_gain, compared = NO_VARIABLE, 0, 0
    count = weighting.candidate_count[0]
    position = random_below(walk.random, count)
    while compared < min(count, _MOST_COMPARED):
        position = position if position < count else 0
        variable = weighting.candidates[np.uint32(position)]
        gain = weighting.gains[variable]
        if gain > 0:
            if gain > best_gain:
                best, best_gain = variable, gain
            position += 1
            compared += 1
        else:
            count -= 1
            weighting.candidates[np.uint32(position)] = weighting.candidates[np.uint32(count)]
            weighting.is_candidate[variable] = False
    weighting.candidate_count[0] = count
    return best


@helper
def flip_weighted(index: ClauseIndex, walk: Walk, weighting: Weighting, variable: Any, false_count: int) -> int:
    """Returns the new number of false clauses."""
    made_true, contribution = 2 * variable + walk.values[variable], support_from(variable)
    weights, gains = weighting.weights, weighting.gains
    gain = gains[variable]
    walk.values[variable] = not walk.values[variable]
    for clause in clauses_with(index, made_true ^ 1):
        after = walk.support[clause] - contribution
        walk.support[clause] = after
        if after == 0:
            false_count = add_false(walk, clause, false_count)
            for code in clause_of(index, clause):
                _add_gain(weighting, np.uint32(code >> 1), weights[clause])
        else:
            is_sole = true_literals(after) == 1
            gains[np.uint32(sole_variable(after) if is_sole else variable)] -= weights[clause]
    for clause in clauses_with(index, made_true):
        before = walk.support[clause]
        walk.support[clause] = before + contribution
        if before == 0:
            false_count = remove_false(walk, clause, false_count)
            for code in clause_of(index, clause):
                gains[np.uint32(code >> 1)] -= weights[clause]
        else:
            was_sole = true_literals(before) == 1
            _add_gain(weighting, np.uint32(sole_variable(before) if was_sole else variable), weights[clause] * was_sole)
    # To avoid branches, the loops sent unwanted updates to the flipped variable. Its true gain is the old one negated.
    gains[variable] = 0
    _add_gain(weighting, variable, -gain)
    return false_count
