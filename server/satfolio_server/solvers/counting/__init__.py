"""Refutes formulas by counting arguments, such as the pigeonhole principle.

Resolution needs exponentially many steps to show that n + 1 pigeons do not fit n holes (Haken, 1985), and so does CDCL.
Yet adding up "each pigeon has a hole" and "each hole has at most one pigeon" shows it at once. This solver recovers
such cardinality constraints from the clauses (Biere, Le Berre, Lonca and Manthey, 2014). Linear programming then looks
for a weighted sum of them that no assignment satisfies, and the sum is checked in exact integers. If there is none, the
solver gives up.
"""

from collections.abc import Iterator

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, NoValues, Search
from satfolio_server.solvers.counting.conflicts import at_most_ones, candidate_literals
from satfolio_server.solvers.counting.constraints import AtLeast, clauses_as_constraints, joined, refutes
from satfolio_server.solvers.counting.farkas import farkas_weights
from satfolio_server.solvers.counting.rivals import rival_groups
from satfolio_server.solvers.counting.subsets import subset_constraints

# A unit clause, and three pigeons in two holes. One conflict is only implied, so every stage has to run.
WARM_UP = (b"7 0 1 2 0 3 4 0 5 6 0 -1 -3 0 -1 -5 0 -3 -5 0 -2 -4 0 -2 -6 0 -4 8 0 -8 -6 0",)


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    def search() -> Claim:
        simplified = simplify(index_formula(formula))
        if simplified is None or any(_is_infeasible(simplified.index, found) for found in _recover(simplified.index)):
            return NoValues.UNSATISFIABLE
        return NoValues.GAVE_UP

    return search


def _recover(index: ClauseIndex) -> Iterator[AtLeast]:
    """Sets of constraints that follow from the formula, the cheapest to try first."""
    lengths = np.diff(index.clause_starts)
    for group in rival_groups(index):
        if len(group) > lengths[group].min():
            yield at_most_ones(index, np.unique(clauses_as_constraints(index, group).codes), propagate=False)
    subsets = subset_constraints(index)
    literals = candidate_literals(index)
    direct = at_most_ones(index, literals, propagate=False)
    yield joined(subsets, direct)
    implied = at_most_ones(index, literals, propagate=True)
    if not np.array_equal(implied.codes, direct.codes):
        yield joined(subsets, direct, implied)


def _is_infeasible(index: ClauseIndex, recovered: AtLeast) -> bool:
    # Setting every variable to 1/2 satisfies the LP, unless a constraint needs over half of its literals.
    if not np.any(2 * recovered.bounds > recovered.lengths):
        return False
    constraints = joined(recovered, clauses_as_constraints(index, _opposed_clauses(index, recovered)))
    weights = farkas_weights(constraints)
    return weights is not None and refutes(constraints, weights)


def _opposed_clauses(index: ClauseIndex, recovered: AtLeast) -> Array:
    """The clauses whose literals all occur negated in the recovered constraints, so that a sum can cancel them."""
    opposed = np.zeros(len(index.occurrence_starts), np.bool_)
    opposed[recovered.codes ^ 1] = True
    return np.flatnonzero(np.logical_and.reduceat(opposed[index.codes], index.clause_starts[:-1]))
