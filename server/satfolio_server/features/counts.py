"""Features that only count: size, degrees in the variable-clause graph, balance of signs, and Horn clauses.

They follow Nudelman et al. (2004). Each takes a pass or two over the clauses, with no simplification first, so they are
affordable on any formula.
"""

import numpy as np

from satfolio_server.features import spread
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel


def size(formula: Formula) -> list[float]:
    variables, clauses = formula.shape.variables, formula.shape.clauses
    literals = formula.shape.length - clauses
    return [variables, clauses, literals, clauses / max(1, variables), variables / max(1, clauses)]


def variable_clause_graph(formula: Formula) -> list[float]:
    lengths, _ = _clause_signs(formula)
    positive, negative = _variable_signs(formula)
    return spread.of_counts(positive + negative) + spread.of_counts(lengths)


def balance(formula: Formula) -> list[float]:
    lengths, positives = _clause_signs(formula)
    positive, negative = _variable_signs(formula)
    return [
        *_bias_spread(positives, lengths),
        *_bias_spread(positive, positive + negative),
        int(positive.sum()) / max(1, formula.shape.length - len(lengths)),
        *(_share(lengths == length) for length in (1, 2, 3)),
    ]


def horn(formula: Formula) -> list[float]:
    lengths, positives = _clause_signs(formula)
    is_horn = positives <= 1
    occurrences = np.zeros(formula.shape.variables + 1, np.int32)
    _count_occurrences_in(formula.literals, is_horn, occurrences)
    return [_share(is_horn), _share(lengths - positives <= 1), *spread.of_counts(occurrences[1:])]


def _share(flags: Array) -> float:
    return int(np.count_nonzero(flags)) / max(1, len(flags))


def _clause_signs(formula: Formula) -> tuple[Array, Array]:
    lengths, positives = np.empty((2, formula.shape.clauses), np.int32)
    _count_by_clause(formula.literals, lengths, positives)
    return lengths, positives


def _variable_signs(formula: Formula) -> tuple[Array, Array]:
    counts = np.zeros((formula.shape.variables + 1, 2), np.int32)
    _count_by_literal(formula.literals, counts.ravel())
    return counts[1:, 0].copy(), counts[1:, 1].copy()


def _bias_spread(positives: Array, totals: Array) -> list[float]:
    histogram = np.zeros(spread.FRACTION_BINS + 1, np.int64)
    _count_biases(positives, totals, histogram)
    return spread.of_histogram(histogram, 1 / spread.FRACTION_BINS)


@kernel
def _count_by_clause(literals: Array, lengths: Array, positives: Array) -> None:
    clause, length, positive = 0, 0, 0
    for literal in literals:
        # Storing at every literal avoids a branch that mixed lengths would often mispredict.
        lengths[np.uint64(clause)], positives[np.uint64(clause)] = length, positive
        goes_on = literal != 0
        clause += not goes_on
        length, positive = (length + 1) * goes_on, (positive + (literal > 0)) * goes_on


@kernel
def _count_by_literal(literals: Array, counts: Array) -> None:
    for literal in literals:
        counts[np.uint64(2 * abs(literal) + (literal < 0))] += 1


@kernel
def _count_occurrences_in(literals: Array, is_counted: Array, occurrences: Array) -> None:
    clause = 0
    for literal in literals:
        occurrences[np.uint32(abs(literal))] += is_counted[np.uint64(clause)]
        clause += literal == 0


@kernel
def _count_biases(positives: Array, totals: Array, histogram: Array) -> None:
    """Bias runs from 0, with as many positive literals as negative ones, to 1, with one sign only."""
    for position in range(len(totals)):
        bias = abs(2 * positives[position] - totals[position]) / max(1, totals[position])
        histogram[np.uint64(bias * spread.FRACTION_BINS + 1e-9)] += 1
