"""Checks a proposed symmetry against the clauses themselves. Soundness rests on this, not on the search."""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel


class ClauseTable(NamedTuple):
    """Finds a clause by the sum of its literals' keys. A collision can only get a symmetry rejected."""

    keys: Array
    sorted_sums: Array
    clauses: Array
    marks: Array


def new_table(index: ClauseIndex) -> ClauseTable:
    literals = len(index.occurrence_starts) - 1
    keys = np.random.default_rng(0).integers(1 << 62, size=literals)
    sums = np.add.reduceat(keys[index.codes], index.clause_starts[:-1])
    clauses = np.argsort(sums)
    return ClauseTable(keys, sums[clauses], clauses, np.zeros(literals, np.bool_))


def is_symmetry(index: ClauseIndex, table: ClauseTable, images: Array) -> bool:
    """Whether `images` permutes the literals, respects negation and maps every clause to a clause."""
    moved = np.flatnonzero(images != np.arange(len(images)))
    return (
        np.array_equal(np.sort(images[moved]), moved)
        and np.array_equal(images[0::2] ^ 1, images[1::2])
        and _keeps_clauses(index, table, images, moved)
    )


@kernel
def _keeps_clauses(index: ClauseIndex, table: ClauseTable, images: Array, moved: Array) -> bool:
    for code in moved:
        for clause in clauses_with(index, code):
            codes = clause_of(index, clause)
            if _first_moved(codes, images) == code and not _image_is_clause(index, table, images, codes):
                return False
    return True


@helper
def _first_moved(codes: Array, images: Array) -> int:
    for code in codes:
        if images[code] != code:
            return int(code)
    return -1


@helper
def _image_is_clause(index: ClauseIndex, table: ClauseTable, images: Array, codes: Array) -> bool:
    total = 0
    for code in codes:
        total += table.keys[images[code]]
    position = min(int(np.searchsorted(table.sorted_sums, total)), len(table.clauses) - 1)
    candidate = clause_of(index, table.clauses[position])
    for code in candidate:
        table.marks[code] = True
    equal = len(candidate) == len(codes)
    for code in codes:
        equal &= table.marks[images[code]]
    for code in candidate:
        table.marks[code] = False
    return equal
