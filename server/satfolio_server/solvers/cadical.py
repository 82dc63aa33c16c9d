"""CaDiCaL, through the methods of its C++ class."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_bool, c_char_p, c_int, c_int64, c_void_p

import pysolvers

from satfolio_server.catalog.components import Options
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Core, NoValues, Search
from satfolio_server.solvers.proof_log import ProofLog

_METHOD = "_ZN10CaDiCaL3006Solver"
_set = native.function(_METHOD + "3setEPKci", c_bool, c_void_p, c_char_p, c_int)
_limit = native.function(_METHOD + "5limitEPKci", c_bool, c_void_p, c_char_p, c_int)
_statistic = native.function("_ZNK10CaDiCaL3006Solver19get_statistic_valueEPKc", c_int64, c_void_p, c_char_p)
_resize = native.function(_METHOD + "6resizeEi", None, c_void_p, c_int)
_trace_proof = native.function(_METHOD + "11trace_proofEP8_IO_FILEPKc", c_bool, c_void_p, c_void_p, c_char_p)
_assume = native.function(_METHOD + "6assumeEi", None, c_void_p, c_int)
_failed = native.function(_METHOD + "6failedEi", c_bool, c_void_p, c_int)
_solve = native.function(_METHOD + "5solveEv", c_int, c_void_p)


class Cadical:
    def __init__(
        self,
        formula: Formula,
        options: Mapping[str, float],
        cleanup: contextlib.ExitStack,
        proof: ProofLog | None = None,
    ) -> None:
        capsule = pysolvers.cadical300_new()
        cleanup.callback(pysolvers.cadical300_del, capsule, None)
        self._solver, self._variables = native.solver_in(capsule), 0
        self._apply(_set, {"factor": 0, **options})
        if proof:
            self._apply(_set, {"binary": 1})
            _trace_proof(self._solver, proof.stream, b"proof")
        self.add(formula.literals, formula.shape.variables)

    def add(self, literals: Array, variables: int) -> None:
        """Add clauses, and declare the variables up to `variables`.

        After a search, more variables can be declared only if the option `factor` is off, since bounded variable
        addition takes the next numbers for its own variables.
        """
        if variables > self._variables:
            self._variables = variables
            _resize(self._solver, variables)
        native.add_literals(native.address(_METHOD + "3addEi"), self._solver, literals)

    def search_assuming(self, assumptions: Sequence[int]) -> Array | NoValues | Core:
        for literal in assumptions:
            _assume(self._solver, literal)  # This also freezes it, so that it is not eliminated.
        claim = self.search()
        if claim is NoValues.UNSATISFIABLE and assumptions:
            return Core([literal for literal in assumptions if _failed(self._solver, literal)])
        return claim

    def search(self, **limits: int) -> Array | NoValues:
        self._apply(_limit, limits)
        status = _solve(self._solver)
        return native.claim_for(status, native.address(_METHOD + "3valEib"), self._solver, self._variables)

    def statistic(self, name: str) -> int:
        return int(_statistic(self._solver, name.encode()))

    def _apply(self, method: Callable[[int, bytes, int], bool], options: Mapping[str, float]) -> None:
        for name, value in options.items():
            if not method(self._solver, name.encode(), int(value)):
                raise ValueError(f"CaDiCaL does not take {name}={value}")


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    solver = Cadical(formula, options, context.cleanup, proof)
    return lambda: solver.search_assuming(formula.assumptions)
