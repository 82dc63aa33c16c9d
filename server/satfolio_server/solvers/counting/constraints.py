"""Cardinality constraints, and the check in integers on which every refutation by counting rests."""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.kernels import Array

MOST_WEIGHT = 1 << 30
"""Keeps sums over fewer than 2**32 literals within 64 bits."""


class AtLeast(NamedTuple):
    """Constraint i says: of the next `lengths[i]` literals in `codes`, at least `bounds[i]` are true."""

    codes: Array
    lengths: Array
    bounds: Array


def joined(*parts: AtLeast) -> AtLeast:
    return AtLeast(*(np.concatenate(arrays, dtype=np.int64) for arrays in zip(*parts, strict=True)))


def clauses_as_constraints(index: ClauseIndex, clauses: Array) -> AtLeast:
    starts = index.clause_starts[clauses].astype(np.int64)
    lengths = index.clause_starts[clauses + 1] - starts
    positions = np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    return AtLeast(index.codes[positions].astype(np.int64), lengths, np.ones_like(lengths))


def refutes(constraints: AtLeast, weights: Array) -> bool:
    """Whether no assignment satisfies the weighted sum of the constraints.

    The sum's left side is largest when each variable takes the literal with the larger coefficient.
    """
    if weights.min() < 0 or weights.max() > MOST_WEIGHT:
        return False
    by_literal = np.zeros((constraints.codes.max() | 1) + 1, np.int64)
    np.add.at(by_literal, constraints.codes, np.repeat(weights, constraints.lengths))
    return bool(np.maximum(by_literal[0::2], by_literal[1::2]).sum() < weights @ constraints.bounds)
