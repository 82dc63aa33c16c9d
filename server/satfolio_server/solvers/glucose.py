"""Glucose, loaded through the methods of its C++ class."""

import numpy as np
import pysolvers

from satfolio_server.formula.stored import Formula
from satfolio_server.kernels import Array, kernel
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, NoValues, Options, Search

_NEW_VARIABLE = "_ZN10Glucose4216Solver6newVarEbb"
_ADD_CLAUSE = "_ZN10Glucose4216Solver10addClause_ERNS_3vecINS_3LitEEE"


def load(formula: Formula, options: Options, bench: Workbench) -> Search:
    capsule = pysolvers.glucose421_new()
    bench.cleanup.callback(pysolvers.glucose421_del, capsule)
    solver = native.solver_in(capsule)
    _add_variables(native.address(_NEW_VARIABLE), solver, formula.shape.variables + 1)  # python-sat skips 0.
    clause = np.empty(_longest_clause(formula.literals), np.int32)
    # Glucose's vec<Lit>: a pointer, then a size and a capacity. Adding a clause only ever shrinks it.
    vector = np.array([clause.ctypes.data, 0], np.int64)
    sizes = vector.view(np.int32)[2:]
    _add_clauses(native.address(_ADD_CLAUSE), solver, formula.literals, clause, vector.ctypes.data, sizes)

    def search() -> Claim:
        if not pysolvers.glucose421_solve(capsule, [], 0):
            return NoValues.UNSATISFIABLE
        return np.array(pysolvers.glucose421_model(capsule)) > 0

    return search


@kernel
def _longest_clause(literals: Array) -> int:
    longest, length = 0, 0
    for literal in literals:
        length = length + 1 if literal else 0
        longest = max(longest, length)
    return longest


@kernel
def _add_variables(new_variable: int, solver: int, count: int) -> None:
    for _ in range(count):
        native.call(new_variable, solver, 1, 1)


@kernel
def _add_clauses(add_clause: int, solver: int, literals: Array, clause: Array, vector: int, sizes: Array) -> None:
    length = 0
    for literal in literals:
        if literal:
            clause[length] = 2 * abs(literal) + (literal < 0)
            length += 1
        else:
            sizes[0] = sizes[1] = length
            native.call(add_clause, solver, vector, 0)
            length = 0
