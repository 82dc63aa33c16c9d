"""Unit propagation in 256 nodes of a search tree at once.

Each literal has a block of 256 bits. A lane is one bit position, and holds the assignment of one node. A bitwise
operation on blocks thus does the same step in all the nodes.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clauses_with
from satfolio_server.jit.blocks import has_bits, include, new_blocks, no_bits, read
from satfolio_server.jit.kernels import Array, helper

LONGEST = 7
"""Clause lengths have to fit three binary digits."""

_FEWEST_NEW_SHARED = 4


class Batch(NamedTuple):
    true_in: Array
    """By literal code: the lanes in which it is true. An extra variable, false in all lanes, serves as padding."""
    rows: Array
    """By clause: its literal codes, padded to eight. That makes a row two 64-bit words, which are quick to copy."""
    is_shared: Array
    """By literal code: whether it has been true in all lanes since the open rows were listed."""
    is_satisfied: Array
    """By clause: whether it has such a literal."""
    open_rows: Array
    """The rows of the clauses that are not satisfied in this way. Only these are propagated."""


def new_batch(index: ClauseIndex) -> Batch:
    lengths, padding = np.diff(index.clause_starts), len(index.occurrence_starts) - 1
    rows = np.full((len(lengths), LONGEST + 1), padding, np.uint16)
    rows[np.arange(LONGEST + 1) < lengths[:, None]] = index.codes
    return Batch(
        true_in=new_blocks(64 * (padding // 64 + 1)),
        rows=rows,
        is_shared=np.zeros(padding, np.bool_),
        is_satisfied=np.zeros(len(rows), np.bool_),
        open_rows=np.zeros_like(rows),
    )


@helper
def renew_shared(batch: Batch) -> bool:
    """Update `is_shared` if that is due, and return whether the open rows must then be listed again.

    It is due when a shared literal is no longer true in all lanes, or when enough new ones are to repay the work.
    """
    lost = gained = 0
    for code in range(len(batch.is_shared)):
        is_shared = not has_bits(~read(batch.true_in, code))
        lost += is_shared < batch.is_shared[code]
        gained += is_shared > batch.is_shared[code]
    if not lost and gained < _FEWEST_NEW_SHARED:
        return False
    for code in range(len(batch.is_shared)):
        batch.is_shared[code] = not has_bits(~read(batch.true_in, code))
    return True


@helper
def list_open_rows(index: ClauseIndex, batch: Batch) -> Any:
    """Returns their number."""
    for clause in range(len(batch.rows)):
        batch.is_satisfied[clause] = False
    for code in range(len(batch.is_shared)):
        if batch.is_shared[code]:
            for clause in clauses_with(index, code):
                batch.is_satisfied[clause] = True
    count, rows, open_rows = np.uint64(0), batch.rows.view(np.uint64), batch.open_rows.view(np.uint64)
    for clause in range(len(rows)):
        open_rows[count, 0], open_rows[count, 1] = rows[clause, 0], rows[clause, 1]
        count += np.uint64(not batch.is_satisfied[clause])
    return np.int64(count)


@helper
def sweep(batch: Batch, count: int, width: int) -> None:
    """One pass of unit propagation: make a literal true where the rest of its clause is false and it is not."""
    true_in, rows = batch.true_in, batch.open_rows
    for row in range(count):
        all_false = all_but_one = ~no_bits()
        for column in range(width):
            false = read(true_in, rows[row, column] ^ 1)
            all_false, all_but_one = all_false & false, all_false | (all_but_one & false)
        for column in range(width):
            code = rows[row, column]
            include(true_in, code, all_but_one & ~read(true_in, code ^ 1))
