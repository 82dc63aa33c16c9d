"""Recovers small cardinality constraints from their binomial encoding, which has no auxiliary variables.

If every k of n literals form a clause, at most k - 1 of them are false, so at least n - k + 1 are true.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.counting.constraints import AtLeast

_CLAUSE_LENGTHS = (3, 4, 5)
_MOST_SCREENED = 20_000
_MOST_CANDIDATES = 4_000
_MOST_LITERALS = 10

Codes = tuple[int, ...]


def subset_constraints(index: ClauseIndex) -> AtLeast:
    found = [(codes, length) for length in _CLAUSE_LENGTHS for codes in _full_sets(_candidates(index, length), length)]
    return AtLeast(
        np.array([code for codes, _ in found for code in codes], np.int64),
        np.array([len(codes) for codes, _ in found], np.int64),
        np.array([len(codes) - length + 1 for codes, length in found], np.int64),
    )


def _candidates(index: ClauseIndex, length: int) -> list[Codes]:
    """The clauses of this length that could be part of a binomial encoding.

    Whichever literal is left out of such a clause, another clause contains the rest. Hashes test this approximately.
    """
    starts = index.clause_starts[:-1][np.diff(index.clause_starts) == length]
    if not length < len(starts) <= _MOST_SCREENED:
        return []
    clauses = index.codes[starts[:, None] + np.arange(length)]
    hashes = _scrambled(clauses)
    rests = (hashes.sum(axis=1, keepdims=True) - hashes).ravel()
    _, inverse, counts = np.unique(rests, return_inverse=True, return_counts=True)
    shared = clauses[(counts[inverse] > 1).reshape(clauses.shape).all(axis=1)]
    return list(map(tuple, np.sort(shared).tolist())) if len(shared) <= _MOST_CANDIDATES else []


def _scrambled(codes: Array) -> Array:
    spread = (codes.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(spread ^ (spread >> np.uint64(29)))


def _full_sets(clauses: list[Codes], length: int) -> list[Codes]:
    """Greedily grown sets, larger than a clause, in which any `length` literals are one of the clauses."""
    completions: defaultdict[Codes, set[int]] = defaultdict(set)
    for clause in clauses:
        for position, code in enumerate(clause):
            completions[clause[:position] + clause[position + 1 :]].add(code)
    covered: set[Codes] = set()
    found = []
    for clause in clauses:
        if clause in covered:
            continue
        codes = clause
        while len(codes) < _MOST_LITERALS:
            fitting = set.intersection(*(completions[rest] for rest in combinations(codes, length - 1)))
            if not fitting:
                break
            codes = tuple(sorted((*codes, min(fitting))))
        if len(codes) > length:
            found.append(codes)
            covered.update(combinations(codes, length))
    return found
