"""CaDiCaL, through the methods of its C++ class."""

from ctypes import c_bool, c_char_p, c_int, c_void_p

import pysolvers

from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Options, Search

_METHOD = "_ZN10CaDiCaL3006Solver"
_set = native.function(_METHOD + "3setEPKci", c_bool, c_void_p, c_char_p, c_int)
_resize = native.function(_METHOD + "6resizeEi", None, c_void_p, c_int)
_solve = native.function(_METHOD + "5solveEv", c_int, c_void_p)


def load(formula: Formula, options: Options, bench: Workbench) -> Search:
    capsule = pysolvers.cadical300_new()
    bench.cleanup.callback(pysolvers.cadical300_del, capsule, None)
    solver, variables = native.solver_in(capsule), formula.shape.variables
    for name, value in options.items():
        if not _set(solver, name.encode(), value):
            raise ValueError(f"CaDiCaL does not take {name}={value}")
    _resize(solver, variables)
    native.add_literals(native.address(_METHOD + "3addEi"), solver, formula.literals)
    return lambda: native.claim_for(_solve(solver), native.address(_METHOD + "3valEib"), solver, variables)
