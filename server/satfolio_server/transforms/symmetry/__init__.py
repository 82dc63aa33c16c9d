"""Static symmetry breaking.

A symmetry permutes the literals and leaves the set of clauses as it is, so it maps solutions to solutions. A solver
that does not know this refutes each symmetric copy of a dead end again. This transform adds clauses that rule out most
of each class of symmetric assignments, but never the lexicographically greatest, so satisfiability is kept. That can
shorten a refutation exponentially, as with pigeonholes. The transform does not apply if no symmetry is found.

`group` finds the symmetries, `verification` checks each of them, and `breaking` writes the clauses.
"""

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula, Transformed
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, NoValues
from satfolio_server.transforms.symmetry.breaking import breaking_clauses
from satfolio_server.transforms.symmetry.group import find_group

# Three pigeons in three holes, and a unit clause.
WARM_UP = (b"1 2 3 0 4 5 6 0 7 8 9 0 -1 -4 0 -1 -7 0 -4 -7 0 -2 -5 0 -2 -8 0 -5 -8 0 -3 -6 0 -3 -9 0 -6 -9 0 10 0",)

_MOST_LENGTH = 20_000_000


def apply(formula: Formula, options: Options, context: TaskContext) -> Transformed | Claim:
    if formula.shape.length > _MOST_LENGTH:
        return NoValues.GAVE_UP
    if (simplified := simplify(index_formula(formula))) is None:
        return NoValues.UNSATISFIABLE
    if (group := find_group(simplified.index)) is None:
        return NoValues.GAVE_UP
    breaking = breaking_clauses(group)
    literals = np.concatenate([formula.literals, breaking.literals], dtype=np.int32)
    return Transformed(literals, breaking.variables, [np.array([formula.shape.variables])])


def restore(transformed: Formula, values: Array) -> Array:
    """Drop the auxiliary variables."""
    return values[: transformed.extras[0][0]]
