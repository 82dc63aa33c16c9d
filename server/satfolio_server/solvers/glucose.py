"""Glucose, loaded through the methods of its C++ class."""

from ctypes import c_bool, c_void_p

import numpy as np
import pysolvers

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, Core, Options, Search
from satfolio_server.solvers.proof_log import ProofLog

_NEW_VARIABLE = "_ZN10Glucose4216Solver6newVarEbb"
_ADD_CLAUSE = "_ZN10Glucose4216Solver10addClause_ERNS_3vecINS_3LitEEE"
# Offsets of the solver's fields for proofs. python-sat's own switch gives only unbounded text.
_CERTIFIED_OUTPUT, _CERTIFIED_UNSAT, _VBYTE = 0xC0, 0xD0, 0xD1


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    capsule = pysolvers.glucose421_new()
    context.cleanup.callback(pysolvers.glucose421_del, capsule)
    solver = native.solver_in(capsule)
    if proof:
        _log_proof(solver, proof, context)
    _add_variables(native.address(_NEW_VARIABLE), solver, formula.shape.variables + 1)  # python-sat skips 0.
    clause = np.empty(_longest_clause(formula.literals), np.int32)
    # Glucose's vec<Lit>: a pointer, then a size and a capacity. Adding a clause only ever shrinks it.
    vector = np.array([clause.ctypes.data, 0], np.int64)
    sizes = vector.view(np.int32)[2:]
    _add_clauses(native.address(_ADD_CLAUSE), solver, formula.literals, clause, vector.ctypes.data, sizes)

    def search() -> Claim:
        if not pysolvers.glucose421_solve(capsule, formula.assumptions, 0):
            return Core(pysolvers.glucose421_core(capsule) or [])
        return np.array(pysolvers.glucose421_model(capsule)) > 0

    return search


def _log_proof(solver: int, proof: ProofLog, context: TaskContext) -> None:
    is_certified = c_bool.from_address(solver + _CERTIFIED_UNSAT)
    is_certified.value = c_bool.from_address(solver + _VBYTE).value = True
    c_void_p.from_address(solver + _CERTIFIED_OUTPUT).value = proof.stream
    proof.first_variable = 2  # It writes the unused variable 0 as 1.
    # Otherwise python-sat would release a file object along with the solver, and there is none.
    context.cleanup.callback(setattr, is_certified, "value", False)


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
