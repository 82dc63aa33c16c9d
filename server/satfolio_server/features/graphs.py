"""Degrees in the variable graph and the clause graph, and the clause graph's clustering coefficients.

The variable graph joins variables that share a clause. The clause graph joins clauses that have a variable with
opposite signs. Both can have quadratically many edges, so nodes are sampled in a seeded random order until a fixed
amount of work is done. On small formulas, that reaches every node.
"""

import numpy as np

from satfolio_server.features import spread
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with, index_formula
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, draw, helper, kernel, random_state

_WORK = 200_000
"""The number of literals and occurrences to read before sampling stops."""
_MOST_NEIGHBOURS_COMPARED = 16


def variable_graph(formula: Formula) -> list[float]:
    index, variables = index_formula(formula), formula.shape.variables
    order, last_seen_from, degrees = (np.arange(variables, dtype=np.uint32), *np.zeros((2, variables), np.uint32))
    sampled = _variable_degrees(index, order, random_state(1), last_seen_from, degrees)
    return spread.of_counts(degrees[:sampled])


def clause_graph(formula: Formula) -> list[float]:
    index = index_formula(formula)
    clauses = len(index.clause_starts) - 1
    order, (last_seen_from, neighbours, degrees) = (
        np.arange(clauses, dtype=np.uint32),
        np.zeros((3, clauses), np.uint32),
    )
    clustering, marks = np.zeros(clauses), np.zeros(2 * formula.shape.variables, np.bool_)
    sampled = _clause_degrees(index, order, random_state(1), last_seen_from, neighbours, marks, degrees, clustering)
    return spread.of_counts(degrees[:sampled]) + spread.of_fractions(clustering[:sampled])


@kernel
def _variable_degrees(index: ClauseIndex, order: Array, random: Array, last_seen_from: Array, degrees: Array) -> int:
    sampled, work = 0, 0
    while sampled < len(order) and work < _WORK:
        variable = draw(order, sampled, len(order), random)
        sampled += 1
        last_seen_from[variable] = sampled
        for code in range(2 * variable, 2 * variable + 2):
            for clause in clauses_with(index, code):
                for other in clause_of(index, clause):
                    degrees[sampled - 1] += last_seen_from[other >> 1] != sampled
                    last_seen_from[other >> 1] = sampled
                    work += 1
    return sampled


@kernel
def _clause_degrees(
    index: ClauseIndex,
    order: Array,
    random: Array,
    last_seen_from: Array,
    neighbours: Array,
    marks: Array,
    degrees: Array,
    clustering: Array,
) -> int:
    sampled, work = 0, 0
    while sampled < len(order) and work < _WORK:
        clause, degree = draw(order, sampled, len(order), random), 0
        for code in clause_of(index, clause):
            for other in clauses_with(index, code ^ 1):
                if last_seen_from[other] != sampled + 1:
                    last_seen_from[other] = sampled + 1
                    neighbours[degree] = other
                    degree += 1
                work += 1
        compared = min(degree, _MOST_NEIGHBOURS_COMPARED)
        for drawn in range(compared):
            neighbour = draw(neighbours, drawn, degree, random)
            work += compared * len(clause_of(index, neighbour)) // 2
        degrees[sampled] = degree
        clustering[sampled] = _count_edges(index, neighbours[:compared], marks) / max(1, compared * (compared - 1) // 2)
        sampled += 1
    return sampled


@helper
def _count_edges(index: ClauseIndex, clauses: Array, marks: Array) -> int:
    edges = 0
    for first in range(len(clauses)):
        for code in clause_of(index, clauses[first]):
            marks[code ^ 1] = True
        for second in clauses[:first]:
            clashes = False
            for code in clause_of(index, second):
                clashes |= marks[code]
            edges += clashes
        for code in clause_of(index, clauses[first]):
            marks[code ^ 1] = False
    return edges
