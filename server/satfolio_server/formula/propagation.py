"""Unit propagation, and the formula that is left after it.

It keeps a count of each clause's literals that are not false, instead of watching two of them. Look-ahead and symmetry
breaking need those counts anyway, as the clauses' current lengths.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with, index_clauses
from satfolio_server.jit.kernels import Array, helper, kernel

# Fields of `Trail.counters`.
SIZE, WORK = range(2)


class Trail(NamedTuple):
    is_true: Array
    """By literal code. A variable with neither of its codes set is free."""
    codes: Array
    """The true literals, oldest first."""
    not_false: Array
    """For each clause, the number of its literals that are true or free."""
    counters: Array


def new_trail(index: ClauseIndex) -> Trail:
    variables = len(index.occurrence_starts) // 2
    lengths = np.diff(index.clause_starts)
    return Trail(np.zeros(2 * variables, np.bool_), np.zeros(variables, np.uint32), lengths, np.zeros(2, np.int64))


@helper
def is_free(trail: Trail, code: int) -> bool:
    return not (trail.is_true[code] or trail.is_true[code ^ 1])


@helper
def _push(trail: Trail, code: int) -> None:
    trail.is_true[code] = True
    trail.codes[trail.counters[SIZE]] = code
    trail.counters[SIZE] += 1


@helper
def assume(index: ClauseIndex, trail: Trail, code: int) -> bool:
    """Make a free literal true, with all that it implies. False on a conflict, which `undo` clears."""
    head, consistent = trail.counters[SIZE], True
    _push(trail, code)
    while head < trail.counters[SIZE]:
        shortened = clauses_with(index, trail.codes[head] ^ 1)
        trail.counters[WORK] += 1 + len(shortened)
        for clause in shortened:
            trail.not_false[clause] -= 1
            consistent &= trail.not_false[clause] > 0
            if consistent and trail.not_false[clause] == 1:
                for other in clause_of(index, clause):
                    if is_free(trail, other):
                        _push(trail, other)
        head += 1
    return consistent


@helper
def undo(index: ClauseIndex, trail: Trail, size: int) -> None:
    for code in trail.codes[size : trail.counters[SIZE]]:
        trail.is_true[code] = False
        for clause in clauses_with(index, code ^ 1):
            trail.not_false[clause] += 1
    trail.counters[SIZE] = size


@kernel
def assume_units(index: ClauseIndex, trail: Trail) -> bool:
    """False if the unit clauses alone refute the formula."""
    for clause in range(len(trail.not_false)):
        codes = clause_of(index, clause)
        if not len(codes) or (len(codes) == 1 and is_free(trail, codes[0]) and not assume(index, trail, codes[0])):
            return False
    return True


@dataclass(frozen=True)
class Simplified:
    index: ClauseIndex
    """Over the same variables. Every clause has two literals or more, and none of a fixed variable."""
    fixed: Array
    """By literal code: whether the unit clauses make it true."""

    def completed(self, values: Array) -> Array:
        """Values for the whole formula, from values that satisfy `index`."""
        return np.asarray(self.fixed[0::2] | (values & ~self.fixed[1::2]))


def simplify(index: ClauseIndex) -> Simplified | None:
    """None if unit propagation refutes the formula."""
    trail = new_trail(index)
    if not assume_units(index, trail):
        return None
    if not trail.counters[SIZE]:
        return Simplified(index, trail.is_true)
    starts, codes = np.zeros_like(index.clause_starts), np.empty_like(index.codes)
    clauses = _keep_open_clauses(index, trail, starts, codes)
    return Simplified(index_clauses(starts[: clauses + 1], codes[: starts[clauses]], len(trail.codes)), trail.is_true)


@kernel
def _keep_open_clauses(index: ClauseIndex, trail: Trail, starts: Array, codes: Array) -> int:
    kept = 0
    for clause in range(len(trail.not_false)):
        length, satisfied = np.int64(starts[kept]), False
        for code in clause_of(index, clause):
            satisfied |= trail.is_true[code]
            codes[length] = code
            length += is_free(trail, code)
        if not satisfied:
            kept += 1
            starts[kept] = length
    return kept
