"""Turns a solver's values into the reply's bitmap, and checks them against the clauses.

The check reads the values back from the bitmap, so it covers exactly what the caller receives.
"""

import numpy as np

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel


def checked_bitmap(formula: Formula, values: Array) -> bytes | None:
    """One bit for each variable as it was sent, or None if the values leave a clause false."""
    if values.shape != (formula.shape.variables,):
        return None
    bitmap = np.zeros((formula.shape.declared_variables + 7) // 8, np.uint8)
    _set_bits(np.ascontiguousarray(values, np.bool_), formula.sent_numbers, bitmap)
    read_back = np.zeros(formula.shape.variables + 1, np.bool_)
    return bitmap.tobytes() if _satisfies(bitmap, formula.sent_numbers, formula.literals, read_back) else None


@kernel
def _set_bits(values: Array, sent_numbers: Array, bitmap: Array) -> None:
    for variable in range(len(sent_numbers)):
        bit = sent_numbers[variable] - 1
        bitmap[bit >> 3] |= values[variable] << (bit & 7)


@kernel
def _satisfies(bitmap: Array, sent_numbers: Array, literals: Array, value_of: Array) -> bool:
    for variable in range(len(sent_numbers)):
        bit = sent_numbers[variable] - 1
        value_of[variable + 1] = (bitmap[bit >> 3] >> (bit & 7)) & 1
    clause_is_true, all_are_true = False, True
    for literal in literals:
        ends_clause = literal == 0
        all_are_true &= clause_is_true | (not ends_clause)
        literal_is_true = value_of[np.uint32(abs(literal))] == (literal > 0)
        clause_is_true = (clause_is_true | literal_is_true) & (not ends_clause)
    return all_are_true
