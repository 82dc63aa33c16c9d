"""Truth tables of up to six inputs, one in a word, and the small circuits that compute them.

An encoder writes a gate as a sum of products, which hides its XORs and multiplexers. So a table is decomposed afresh:
two inputs that matter only through one AND or XOR of theirs are replaced by that gate, for as long as there is such a
pair (disjoint-support decomposition), and Shannon expansion builds what is left.
"""

import numpy as np

from satfolio_server.circuits.aig import Builder, make_and, make_mux
from satfolio_server.jit.kernels import Array, helper, kernel

WORD_INPUTS = 6
MOST_ANDS_A_TABLE = 3 << WORD_INPUTS
_COLUMNS = np.array([sum((row >> k & 1) << row for row in range(64)) for k in range(WORD_INPUTS)], np.uint64).view(
    np.int64
)


@helper
def column(position: int, word: int) -> int:
    """An input's values in one word of a truth table. Inputs past the sixth select the word."""
    if position < WORD_INPUTS:
        return _COLUMNS[position]  # type: ignore[no-any-return]
    return -((word >> (position - WORD_INPUTS)) & 1)


@helper
def _cofactor(table: int, position: int, value: int) -> int:
    rows = (table >> (value << position)) & ~_COLUMNS[position]
    return rows | (rows << (1 << position))  # type: ignore[no-any-return]


@helper
def depends_on(table: int, position: int) -> bool:
    return _cofactor(table, position, 0) != _cofactor(table, position, 1)


@helper
def _merge_pair(graph: Builder, table: int, edges: Array, first: int, second: int) -> int:
    """If the two inputs act only through one gate, that gate takes the place of the first. Returns the new table."""
    low, high = _cofactor(table, first, 0), _cofactor(table, first, 1)
    cofactors = (
        _cofactor(low, second, 0),
        _cofactor(high, second, 0),
        _cofactor(low, second, 1),
        _cofactor(high, second, 1),
    )
    if cofactors[0] == cofactors[3] and cofactors[1] == cofactors[2]:
        edges[first] = make_mux(graph, edges[first], edges[second] ^ 1, edges[second])
        return (_COLUMNS[first] & cofactors[1]) | (~_COLUMNS[first] & cofactors[0])  # type: ignore[no-any-return]
    for row in range(4):
        if cofactors[row ^ 1] == cofactors[row ^ 2] == cofactors[row ^ 3]:
            edges[first] = make_and(graph, edges[first] ^ (~row & 1), edges[second] ^ (~row >> 1 & 1))
            return (_COLUMNS[first] & cofactors[row]) | (~_COLUMNS[first] & cofactors[row ^ 1])  # type: ignore[no-any-return]
    return table


@helper
def _best_select(table: int, inputs: int) -> int:
    """The input whose two cofactors depend on the fewest others, as the select of a multiplexer does."""
    best, fewest = 0, 2 * inputs
    for position in range(inputs):
        if depends_on(table, position):
            low, high, count = _cofactor(table, position, 0), _cofactor(table, position, 1), 0
            for other in range(inputs):
                count += depends_on(low, other) + depends_on(high, other)
            if count < fewest:
                best, fewest = position, count
    return best


@kernel
def make_function(graph: Builder, table: int, edges: Array, inputs: int, rows: Array) -> int:
    """The edge that computes `table` of `edges[:inputs]`. It overwrites `edges`, and uses 64 words of `rows`."""
    before = ~table
    while table != before:
        before = table
        for second in range(1, inputs):
            for first in range(second):
                if depends_on(table, first) and depends_on(table, second):
                    table = _merge_pair(graph, table, edges, first, second)
    for row in range(1 << inputs):
        rows[row] = (table >> row) & 1
    top, expanded = _best_select(table, inputs), 0
    for step in range(1, inputs + 1):  # From the leaves up, so the best select comes last.
        position = (top + step) % inputs
        expanded |= 1 << position
        if depends_on(table, position):
            for row in range(1 << inputs):
                if not row & expanded:
                    rows[row] = make_mux(graph, edges[position], rows[row | 1 << position], rows[row])
    return rows[0]  # type: ignore[no-any-return]
