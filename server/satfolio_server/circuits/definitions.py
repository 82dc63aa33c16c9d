"""Tests whether clauses define a variable: for all values of their other variables, they allow it exactly one value.

A definition is given as two lists of clauses, those with the variable and those with its negation. ANDs and ORs of any
width are matched by pattern, and every other function of up to ten inputs by its truth table.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.tables import WORD_INPUTS, column
from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.jit.kernels import Array, helper, kernel

MOST_INPUTS = 10
MOST_CLAUSES = 256
"""Of a definition that is not an AND."""


class Scratch(NamedTuple):
    marks: Array
    """By literal; all 0 between calls."""
    support: Array
    """The variables that `gather_support` found."""


def new_scratch(variables: int) -> Scratch:
    return Scratch(np.zeros(2 * variables, np.int8), np.empty(MOST_INPUTS + 1, np.int64))


@helper
def is_and(index: ClauseIndex, output: int, long: int, binaries: Array, scratch: Scratch) -> bool:
    """Whether these are the clauses (output, -a, -b, ...) and (-output, a), (-output, b), ..."""
    codes = clause_of(index, long)
    if len(codes) != len(binaries) + 1:
        return False
    for code in codes:
        scratch.marks[code] = 1
    matched = 0
    for clause in binaries:
        pair = clause_of(index, clause)
        if len(pair) != 2:
            break
        negated_input = pair[0] ^ pair[1] ^ output
        matched += scratch.marks[negated_input]
        scratch.marks[negated_input] = 0
    for code in codes:
        scratch.marks[code] = 0
    return matched == len(binaries)


@helper
def clash(index: ClauseIndex, first: int, second: int) -> bool:
    """Whether the clauses' resolvent is a tautology, as it is for all opposed clauses of a definition."""
    opposed = 0
    for one in clause_of(index, first):
        for other in clause_of(index, second):
            opposed += one == other ^ 1
    return opposed > 1


@helper
def gather_support(index: ClauseIndex, variable: int, clauses: Array, count: int, scratch: Scratch) -> int:
    """Add the clauses' other variables to the `count` that are in the support, marking each with its position + 1.

    It stops at one more than `MOST_INPUTS`. `release_support` clears the marks.
    """
    for clause in clauses:
        for code in clause_of(index, clause):
            if count > MOST_INPUTS:  # Or a long clause would be read to its end once for each of its variables.
                return count
            if code >> 1 != variable and not scratch.marks[code >> 1]:
                scratch.support[count] = code >> 1
                count += 1
                scratch.marks[code >> 1] = count
    return count


@helper
def release_support(count: int, scratch: Scratch) -> None:
    for position in range(count):
        scratch.marks[scratch.support[position]] = 0


@helper
def rows_satisfied(index: ClauseIndex, variable: int, clauses: Array, word: int, scratch: Scratch) -> int:
    """In one word of the support's truth table, the rows that satisfy all the clauses without the variable's help."""
    rows = -1
    for clause in clauses:
        satisfied = 0
        for code in clause_of(index, clause):
            if code >> 1 != variable:
                satisfied |= column(scratch.marks[code >> 1] - 1, word) ^ -np.int64(code & 1)  # type: ignore[assignment]
        rows &= satisfied
    return rows


@kernel
def is_function(index: ClauseIndex, variable: int, positive: Array, negative: Array, scratch: Scratch) -> bool:
    count = gather_support(index, variable, negative, gather_support(index, variable, positive, 0, scratch), scratch)
    defines = count <= MOST_INPUTS
    for word in range(1 << max(0, count - WORD_INPUTS)):
        if defines:
            may_be_false = rows_satisfied(index, variable, positive, word, scratch)
            defines = may_be_false == ~rows_satisfied(index, variable, negative, word, scratch)
    release_support(count, scratch)
    return defines
