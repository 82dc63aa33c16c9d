"""Kissat, through its C interface."""

from ctypes import c_char_p, c_int, c_void_p

from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Options, Search

_init = native.function("kissat_init", c_void_p)
_release = native.function("kissat_release", None, c_void_p)
_reserve = native.function("kissat_reserve", None, c_void_p, c_int)
_set_option = native.function("kissat_set_option", c_int, c_void_p, c_char_p, c_int)
_get_option = native.function("kissat_get_option", c_int, c_void_p, c_char_p)
_solve = native.function("kissat_solve", c_int, c_void_p)


def load(formula: Formula, options: Options, bench: Workbench) -> Search:
    solver, variables = _init(), formula.shape.variables
    bench.cleanup.callback(_release, solver)
    _set_option(solver, b"quiet", 1)
    for name, value in options.items():
        _set_option(solver, name.encode(), value)
        if _get_option(solver, name.encode()) != value:
            raise ValueError(f"Kissat does not take {name}={value}")
    _reserve(solver, variables)
    native.add_literals(native.address("kissat_add"), solver, formula.literals)
    return lambda: native.claim_for(_solve(solver), native.address("kissat_value"), solver, variables)
