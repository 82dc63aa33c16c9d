"""Kissat, after static symmetry breaking (Crawford, Ginsberg, Luks and Roy, 1996).

A symmetry permutes the literals and leaves the set of clauses as it is, so it maps solutions to
solutions. Added clauses spare the search most of each class of symmetric assignments, but never
the class's greatest member. Without a symmetry this solver gives up, since it would be plain Kissat.
"""

import dataclasses

import numpy as np

from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import kissat
from satfolio_server.solvers.claim import Claim, NoValues, Options, Search
from satfolio_server.solvers.symmetry.breaking import Breaking, breaking_clauses
from satfolio_server.solvers.symmetry.group import find_group

# Three pigeons in three holes, and a unit clause.
WARM_UP = (b"1 2 3 0 4 5 6 0 7 8 9 0 -1 -4 0 -1 -7 0 -4 -7 0 -2 -5 0 -2 -8 0 -5 -8 0 -3 -6 0 -3 -9 0 -6 -9 0 10 0",)

_MOST_LENGTH = 20_000_000


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    def search() -> Claim:
        if formula.shape.length > _MOST_LENGTH:
            return NoValues.GAVE_UP
        simplified = simplify(index_formula(formula))
        if simplified is None:
            return NoValues.UNSATISFIABLE
        group = find_group(simplified.index)
        if group is None:
            return NoValues.GAVE_UP
        claim = kissat.load(_extended(formula, breaking_clauses(group)), options, context)()
        return claim[: formula.shape.variables] if isinstance(claim, np.ndarray) else claim

    return search


def _extended(formula: Formula, breaking: Breaking) -> Formula:
    literals = np.concatenate([formula.literals, breaking.literals], dtype=np.int32)
    literals.flags.writeable = False
    clauses = formula.shape.clauses + int(np.count_nonzero(breaking.literals == 0))
    shape = dataclasses.replace(formula.shape, variables=breaking.variables, clauses=clauses, length=len(literals))
    return Formula(shape, literals, np.arange(1, breaking.variables + 1, dtype=np.int32))
