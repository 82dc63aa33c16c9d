"""Recovers an assignment that was planted in a random 3-SAT formula, by belief propagation.

Generators of hard satisfiable formulas (Barthel et al., 2002; Jia, Moore and Strain, 2005) draw an assignment, and then
keep each random clause with a probability that depends on how many of its literals are true. The probabilities are
chosen to mislead local search, but to Bayesian inference that knows them, every clause is evidence about the
assignment. We do not know them. So each try guesses them, refines the guess by expectation maximisation during belief
propagation, and starts probSAT from the likeliest assignment to repair the clauses that are still false.

Parameters, besides `seed` and `flips` (see `local_search`), which counts the flips of all tries together:
- `sweeps`: the passes of belief propagation over the clauses in each try.
- `repair_flips`: the flips that probSAT gets in each try, for each clause of the formula.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, helper, kernel, random_fraction
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.local_search import local_search
from satfolio_server.solvers.probsat import odds_by_breaks, walk_on
from satfolio_server.solvers.walk import Walk, new_walk, recount

_SWEEPS_BEFORE_LEARNING = 10
_FIRST_NOISE = 0.5
_LEAST_CHANCE = 1e-3
_MOST_ODDS = 1e60


class Beliefs(NamedTuple):
    odds: Array
    """By literal code: the odds that it is true. Plain odds are several times quicker to update than log odds."""
    messages: Array
    """Indexed like `ClauseIndex.codes`: the factor that this clause contributes to this literal's odds."""
    chances: Array
    """By its number of true literals, how likely the generator was to keep a clause. Only ratios matter."""


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return local_search(formula, options, _find_values)


def _find_values(index: ClauseIndex, options: Options) -> Array | None:
    walk, odds = new_walk(index, options.whole("seed")), odds_by_breaks(index)
    beliefs = Beliefs(np.zeros(2 * len(walk.values)), np.zeros(len(index.codes)), np.zeros(4))
    flips_per_try = 1 + options.whole("repair_flips") * len(walk.support)
    for flips_left in range(options.whole("flips"), 0, -flips_per_try):
        false_count = infer(index, walk, beliefs, options.whole("sweeps"))
        if not walk_on(index, walk, odds, false_count, min(flips_left, flips_per_try)):
            return walk.values
    return None


@kernel
def infer(index: ClauseIndex, walk: Walk, beliefs: Beliefs, sweeps: int) -> int:
    """Put the walk at the likeliest assignment under a new guess. Returns the number of false clauses."""
    _start_try(walk, beliefs)
    for sweep in range(sweeps):
        ones, twos, threes = _sweep(index, beliefs)
        if sweep >= _SWEEPS_BEFORE_LEARNING:
            _set_chances(beliefs, ones / 3, twos / 3, threes)
    for variable in range(len(walk.values)):
        walk.values[variable] = beliefs.odds[2 * variable] > 1
    return recount(index, walk)


@helper
def _start_try(walk: Walk, beliefs: Beliefs) -> None:
    """Reset the beliefs, and guess the generator's probabilities.

    The guess favours generators that seldom keep a clause with two true literals. Their formulas resemble noisy systems
    of XOR constraints.
    """
    random = walk.random
    two = 0.01 + 0.7 * random_fraction(random) ** 2
    balancing_three = 1 + two  # With this, true and false literals would be equally frequent.
    _set_chances(beliefs, 1.0, two, balancing_three * (0.05 + 1.35 * random_fraction(random)))
    for position in range(len(beliefs.messages)):
        beliefs.messages[position] = 1.0
    for variable in range(len(walk.values)):
        # Noise breaks the tie: if the generator balances the signs, odds that start at 1 would stay there.
        _set_odds(beliefs, 2 * variable, 1 + _FIRST_NOISE * (random_fraction(random) - 0.5))


@helper
def _set_chances(beliefs: Beliefs, one: float, two: float, three: float) -> None:
    total = max(one + two + three, _LEAST_CHANCE)
    beliefs.chances[1] = max(one / total, _LEAST_CHANCE)
    beliefs.chances[2] = max(two / total, _LEAST_CHANCE)
    beliefs.chances[3] = max(three / total, _LEAST_CHANCE)


@helper
def _sweep(index: ClauseIndex, beliefs: Beliefs) -> tuple[float, float, float]:
    """Update each clause of three literals. Returns how many are expected to have one, two and three true."""
    ones = twos = threes = 0.0
    for clause in range(len(index.clause_starts) - 1):
        if len(clause_of(index, clause)) == 3:
            first = index.clause_starts[clause]
            a = _odds_without_clause(index, beliefs, first)
            b = _odds_without_clause(index, beliefs, first + 1)
            c = _odds_without_clause(index, beliefs, first + 2)
            _send(index, beliefs, first, a, b, c)
            _send(index, beliefs, first + 1, b, a, c)
            _send(index, beliefs, first + 2, c, a, b)
            one = beliefs.chances[1] * (a + b + c)
            two = beliefs.chances[2] * (a * b + a * c + b * c)
            three = beliefs.chances[3] * a * b * c
            total = one + two + three
            ones, twos, threes = ones + one / total, twos + two / total, threes + three / total
    return ones, twos, threes


@helper
def _set_odds(beliefs: Beliefs, code: int, odds: float) -> None:
    bounded = max(1 / _MOST_ODDS, min(odds, _MOST_ODDS))
    beliefs.odds[np.uint32(code)], beliefs.odds[np.uint32(code ^ 1)] = bounded, 1 / bounded


@helper
def _odds_without_clause(index: ClauseIndex, beliefs: Beliefs, position: int) -> Any:
    return beliefs.odds[index.codes[np.uint32(position)]] / beliefs.messages[np.uint32(position)]


@helper
def _send(index: ClauseIndex, beliefs: Beliefs, position: int, own: float, a: float, b: float) -> None:
    """Update a literal from its own odds and those of the other two, all without this clause's messages."""
    chances, either, both = beliefs.chances, a + b, a * b
    if_true = chances[1] + chances[2] * either + chances[3] * both
    if_false = _LEAST_CHANCE + chances[1] * either + chances[2] * both
    beliefs.messages[np.uint32(position)] = if_true / if_false
    _set_odds(beliefs, index.codes[np.uint32(position)], own * (if_true / if_false))
