"""Refutes by counting: more pigeons than holes, which takes resolution exponentially long (Haken, 1985).

Cardinality constraints are recovered from the clauses (Biere, Le Berre, Lonca and Manthey, 2014),
and linear programming looks for a weighted sum of them that no assignment can reach.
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
from satfolio_server.solvers.counting.conflicts import at_most_ones, literals_in_demand
from satfolio_server.solvers.counting.constraints import AtLeast, clauses_as_constraints, joined, refutes
from satfolio_server.solvers.counting.farkas import farkas_weights
from satfolio_server.solvers.counting.rivals import rival_groups
from satfolio_server.solvers.counting.subsets import subset_constraints

# A unit clause, and three pigeons in two holes. One conflict is only implied, so every stage has to run.
WARM_UP = (b"7 0 1 2 0 3 4 0 5 6 0 -1 -3 0 -1 -5 0 -3 -5 0 -2 -4 0 -2 -6 0 -4 8 0 -8 -6 0",)


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    def search() -> Claim:
        simplified = simplify(index_formula(formula))
        if simplified is None or any(_overcommitted(simplified.index, found) for found in _recover(simplified.index)):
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
    literals = literals_in_demand(index)
    direct = at_most_ones(index, literals, propagate=False)
    yield joined(subsets, direct)
    implied = at_most_ones(index, literals, propagate=True)
    if not np.array_equal(implied.codes, direct.codes):
        yield joined(subsets, direct, implied)


def _overcommitted(index: ClauseIndex, recovered: AtLeast) -> bool:
    # One half for every variable meets all clauses, so some constraint must ask for more.
    if not np.any(2 * recovered.bounds > recovered.lengths):
        return False
    constraints = joined(recovered, clauses_as_constraints(index, _opposed_clauses(index, recovered)))
    weights = farkas_weights(constraints)
    return weights is not None and refutes(constraints, weights)


def _opposed_clauses(index: ClauseIndex, recovered: AtLeast) -> Array:
    """The clauses in which every literal's truth costs some recovered constraint a literal."""
    opposed = np.zeros(len(index.occurrence_starts), np.bool_)
    opposed[recovered.codes ^ 1] = True
    return np.flatnonzero(np.logical_and.reduceat(opposed[index.codes], index.clause_starts[:-1]))
