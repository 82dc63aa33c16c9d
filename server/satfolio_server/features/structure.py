"""Features that count the constraints encoded in the clauses: equivalences, XORs, gates and at-most-one sets.

Solvers differ most in whether they exploit these, for example by Gaussian elimination or by counting. Clauses and
variables are sampled until a fixed amount of work is done, as in `graphs`.
"""

import numpy as np

from satfolio_server.features import spread
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with, index_formula
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, draw, helper, kernel, random_state

_WORK = 300_000
_LONGEST_XOR = 6
"""The 2**6 sign patterns of a clause of this length fit the bits of one word."""


def structure(formula: Formula) -> list[float]:
    index, variables = index_formula(formula), formula.shape.variables
    clauses = np.arange(len(index.clause_starts) - 1, dtype=np.uint32)
    marks, last_counted_for = np.zeros((2, 2 * variables), np.int64)
    shares = _clause_roles(index, clauses, random_state(1), marks, last_counted_for)
    order, sizes = np.arange(variables, dtype=np.uint32), np.zeros(variables, np.uint32)
    sampled = _at_most_one_sizes(index, order, random_state(1), np.zeros(2 * variables, np.int64), sizes)
    return [*shares, *spread.of_counts(sizes[:sampled])]


@helper
def _excluded_by(index: ClauseIndex, clause: int, code: int) -> int:
    """For a binary clause (not `code` or not x), the literal x, which `code` excludes. -1 for any other length."""
    codes = clause_of(index, clause)
    return np.int64(codes[0] ^ codes[1] ^ code) if len(codes) == 2 else -1  # type: ignore[return-value]


@kernel
def _clause_roles(
    index: ClauseIndex, order: Array, random: Array, place_of: Array, last_counted_for: Array
) -> tuple[float, float, float, float, float]:
    """The fractions of clauses in equivalences, XORs, gates and exactly-one constraints, and of exclusive pairs.

    A clause of three or more literals defines an AND gate if one of its literals excludes all the others through binary
    clauses. If each of its literals does, it is an exactly-one constraint. The last result is the fraction of a
    clause's pairs of literals that exclude each other, averaged with 0 for shorter clauses.
    """
    sampled, work, stamp = 0, 0, 0
    equivalences, xors, gates, exactly_ones, exclusive_pairs = 0, 0, 0, 0, 0.0
    while sampled < len(order) and work < _WORK:
        codes = clause_of(index, draw(order, sampled, len(order), random))
        sampled += 1
        for place in range(len(codes)):
            place_of[codes[place]] = place + 1
            work += len(clauses_with(index, codes[place])) + len(clauses_with(index, codes[place] ^ 1))
        if 2 <= len(codes) <= _LONGEST_XOR and _is_in_xor(index, codes, place_of):
            equivalences += len(codes) == 2
            xors += len(codes) > 2
        if len(codes) > 2:
            outputs, pairs = 0, 0
            for code in codes:
                stamp, excluded = stamp + 1, 0
                for clause in clauses_with(index, code ^ 1):
                    other = _excluded_by(index, clause, code)
                    if other >= 0 and place_of[other] and last_counted_for[other] != stamp:
                        last_counted_for[other] = stamp
                        excluded += 1
                outputs += excluded == len(codes) - 1
                pairs += excluded
            gates += 0 < outputs < len(codes)
            exactly_ones += outputs == len(codes)
            exclusive_pairs += pairs / (len(codes) * (len(codes) - 1))
        for code in codes:
            place_of[code] = 0
    size = max(1, sampled)
    return equivalences / size, xors / size, gates / size, exactly_ones / size, exclusive_pairs / size


@helper
def _is_in_xor(index: ClauseIndex, codes: Array, place_of: Array) -> bool:
    """Whether every clause that differs from this one in an even number of signs is there too."""
    patterns_seen, patterns = 0, 0
    for sign in range(2):
        for clause in clauses_with(index, codes[0] ^ sign):
            others = clause_of(index, clause)
            if len(others) == len(codes):
                pattern, flips, shared = 0, 0, 0
                for other in others:
                    if place_of[other ^ 1]:
                        pattern |= 1 << (place_of[other ^ 1] - 1)
                        flips += 1
                    shared += place_of[other] + place_of[other ^ 1] > 0
                if shared == len(codes) and flips % 2 == 0 and not (patterns_seen >> pattern) & 1:
                    patterns_seen |= 1 << pattern
                    patterns += 1
    return patterns == 1 << (len(codes) - 1)


@kernel
def _at_most_one_sizes(index: ClauseIndex, order: Array, random: Array, excluded_by: Array, sizes: Array) -> int:
    """For each variable, the larger of two greedy sets of mutually exclusive literals, one for each sign."""
    sampled, work = 0, 0
    while sampled < len(order) and work < _WORK:
        variable = draw(order, sampled, len(order), random)
        for code in range(2 * variable, 2 * variable + 2):
            size, candidates = 1, clauses_with(index, code ^ 1)
            for clause in candidates:
                other = _excluded_by(index, clause, code)
                if other >= 0:
                    excluded_by[other] = 1
            for clause in candidates:
                added = _excluded_by(index, clause, code)
                if added >= 0 and excluded_by[added] == size:
                    size += 1
                    for further in clauses_with(index, added ^ 1):
                        other = _excluded_by(index, further, added)
                        if other >= 0 and excluded_by[other] == size - 1:
                            excluded_by[other] = size
                        work += 1
            for clause in candidates:
                excluded_by[max(0, _excluded_by(index, clause, code))] = 0
            work += 1 + 3 * len(candidates)
            sizes[sampled] = max(sizes[sampled], size)
        sampled += 1
    return sampled
