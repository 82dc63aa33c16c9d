"""Kissat, through its C interface."""

from ctypes import c_bool, c_char_p, c_int, c_void_p

from satfolio_server.catalog.components import Options
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, Search
from satfolio_server.solvers.proof_log import ProofLog

_init = native.function("kissat_init", c_void_p)
_release = native.function("kissat_release", None, c_void_p)
_reserve = native.function("kissat_reserve", None, c_void_p, c_int)
_set_option = native.function("kissat_set_option", c_int, c_void_p, c_char_p, c_int)
_get_option = native.function("kissat_get_option", c_int, c_void_p, c_char_p)
_init_proof = native.function("kissat_init_proof", None, c_void_p, c_void_p, c_bool)
_release_proof = native.function("kissat_release_proof", None, c_void_p)
_solve = native.function("kissat_solve", c_int, c_void_p)


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    solver, variables = _init(), formula.shape.variables
    context.cleanup.callback(_release, solver)
    _set_option(solver, b"quiet", 1)
    for name, value in options.items():
        _set_option(solver, name.encode(), int(value))
        if _get_option(solver, name.encode()) != value:
            raise ValueError(f"Kissat does not take {name}={value}")
    if proof:
        if proof.only_rup:
            _set_option(solver, b"factor", 0)
        file = native.kissat_file(proof.stream)
        context.cleanup.callback(lambda: file)  # Keeps the structure alive while Kissat points to it.
        _init_proof(solver, file, True)
    _reserve(solver, variables)
    native.add_literals(native.address("kissat_add"), solver, formula.literals)

    def search() -> Claim:
        status = _solve(solver)
        if proof:
            _release_proof(solver)  # This writes out its buffer.
        return native.claim_for(status, native.address("kissat_value"), solver, variables)

    return search
