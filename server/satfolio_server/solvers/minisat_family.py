"""Loads MiniSat and its descendant Glucose, whose C++ classes have the same methods.

Both take the parameter `phase`: try true before false for a variable that has no saved phase.
"""

from typing import NamedTuple

import numpy as np
import pysolvers

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, Core, NoValues, Search


class Family(NamedTuple):
    prefix: str
    """The start of the names of python-sat's functions for this solver."""
    namespace: str
    """The solver's C++ namespace, as it is spelled in mangled symbols."""

    def create(self, context: TaskContext) -> object:
        capsule = getattr(pysolvers, self.prefix + "new")()
        context.cleanup.callback(getattr(pysolvers, self.prefix + "del"), capsule)
        return capsule

    def load(self, capsule: object, formula: Formula, phase: bool) -> Search:
        solver, methods = native.solver_in(capsule), f"_ZN{self.namespace}6Solver"
        # python-sat leaves variable 0 unused. A polarity of 1 tries false first.
        _add_variables(native.address(methods + "6newVarEbb"), solver, formula.shape.variables + 1, not phase)
        clause = np.empty(_longest_clause(formula.literals), np.int32)
        vector, sizes = native.minisat_vector(clause)
        add_clause = native.address(methods + "10addClause_ERNS_3vecINS_3LitEEE")
        _add_clauses(add_clause, solver, formula.literals, clause, vector.ctypes.data, sizes)

        def search() -> Claim:
            if getattr(pysolvers, self.prefix + "solve")(capsule, list(formula.assumptions), 0):
                return np.array(getattr(pysolvers, self.prefix + "model")(capsule)) > 0
            if not formula.assumptions:
                return NoValues.UNSATISFIABLE
            return Core(getattr(pysolvers, self.prefix + "core")(capsule) or [])

        return search


@kernel
def _longest_clause(literals: Array) -> int:
    longest, length = 0, 0
    for literal in literals:
        length = length + 1 if literal else 0
        longest = max(longest, length)
    return longest


@kernel
def _add_variables(new_variable: int, solver: int, count: int, polarity: bool) -> None:
    for _ in range(count):
        native.call(new_variable, solver, polarity, 1)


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
