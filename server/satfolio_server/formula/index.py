"""Clauses with occurrence lists, for our own solvers and features.

Variables count from 0 here. A literal is coded as twice its variable, plus 1 if negated, so
`code ^ 1` is its negation and `code >> 1` its variable. Tautologies and repeated literals are dropped.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel, view


class ClauseIndex(NamedTuple):
    """All arrays are unsigned, which spares numba its test for negative indices."""

    clause_starts: Array
    codes: Array
    occurrence_starts: Array
    occurrences: Array


@view
def clause_of(index: ClauseIndex, clause: int) -> Array:
    return index.codes[index.clause_starts[clause] : index.clause_starts[clause + 1]]


@view
def clauses_with(index: ClauseIndex, code: int) -> Array:
    return index.occurrences[index.occurrence_starts[code] : index.occurrence_starts[code + 1]]


def index_formula(formula: Formula) -> ClauseIndex:
    shape = formula.shape
    starts = np.zeros(shape.clauses + 1, np.uint32)
    codes = np.empty(shape.length - shape.clauses, np.uint32)
    clauses = _normalise(formula.literals, np.zeros(2 * shape.variables, np.uint32), starts, codes)
    return index_clauses(starts[: clauses + 1], codes[: starts[clauses]], shape.variables)


def index_clauses(starts: Array, codes: Array, variables: int) -> ClauseIndex:
    index = ClauseIndex(starts, codes, np.zeros(2 * variables + 1, np.uint32), np.empty_like(codes))
    _list_occurrences(index)
    return index


@kernel
def _normalise(literals: Array, last_seen_in: Array, starts: Array, codes: Array) -> int:
    kept, length, stamp, tautology = 0, 0, 1, False
    for literal in literals:
        if literal:
            code = np.uint32(2 * (abs(literal) - 1) + (literal < 0))
            tautology |= last_seen_in[code ^ 1] == stamp
            codes[length] = code
            length += last_seen_in[code] != stamp
            last_seen_in[code] = stamp
        else:
            if tautology:
                length = starts[kept]
            else:
                kept += 1
                starts[kept] = length
            stamp, tautology = stamp + 1, False
    return kept


@kernel
def _list_occurrences(index: ClauseIndex) -> None:
    """A counting sort: sum the counts to each list's end, then fill the lists backwards."""
    cursors = index.occurrence_starts
    for code in index.codes:
        cursors[code] += 1
    for code in range(1, len(cursors)):
        cursors[code] += cursors[code - 1]
    for clause in range(len(index.clause_starts) - 2, -1, -1):
        for code in clause_of(index, clause):
            cursors[code] -= 1
            index.occurrences[cursors[code]] = clause
