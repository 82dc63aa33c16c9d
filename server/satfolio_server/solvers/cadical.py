"""CaDiCaL, through the methods of its C++ class."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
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
_is_valid_option = native.function(_METHOD + "15is_valid_optionEPKc", c_bool, c_char_p)
_limit = native.function(_METHOD + "5limitEPKci", c_bool, c_void_p, c_char_p, c_int)
_statistic = native.function("_ZNK10CaDiCaL3006Solver19get_statistic_valueEPKc", c_int64, c_void_p, c_char_p)
_resize = native.function(_METHOD + "6resizeEi", None, c_void_p, c_int)
_trace_proof = native.function(_METHOD + "11trace_proofEP8_IO_FILEPKc", c_bool, c_void_p, c_void_p, c_char_p)
_read_dimacs = native.function(
    _METHOD + "11read_dimacsEP8_IO_FILEPKcRii", c_char_p, c_void_p, c_void_p, c_char_p, c_void_p, c_int
)
_open_memory = native.function("fmemopen", c_void_p, c_char_p, c_size_t, c_char_p)
_close = native.function("fclose", c_int, c_void_p)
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
        self._capsule = capsule = pysolvers.cadical300_new()
        cleanup.callback(pysolvers.cadical300_del, capsule, None)
        self._solver, self._variables = native.solver_in(capsule), 0
        self._apply(_set, {"factor": 0, **options})
        if proof:
            self._apply(_set, {"binary": 1, "lrat": proof.is_lrat} | ({"factor": 0} if proof.only_rup else {}))
            _trace_proof(self._solver, proof.stream, b"proof")
            if proof.is_lrat:
                self._reserve_ids(formula.shape.clauses)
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

    def search_assuming(self, assumptions: Sequence[int], **limits: int) -> Array | NoValues | Core:
        for literal in assumptions:
            _assume(self._solver, literal)  # This also freezes it, so that it is not eliminated.
        claim = self.search(**limits)
        if claim is NoValues.UNSATISFIABLE and assumptions:
            return Core([literal for literal in assumptions if _failed(self._solver, literal)])
        return claim

    def search(self, **limits: int) -> Array | NoValues:
        self._apply(_limit, limits)
        status = _solve(self._solver)
        return native.claim_for(status, native.address(_METHOD + "3valEib"), self._solver, self._variables)

    def propagate(self, assumptions: Sequence[int], phase_saving: int) -> tuple[bool, list[int]]:
        """Whether there is no conflict, and the literals that were assigned."""
        is_consistent, assigned = pysolvers.cadical300_propagate(self._capsule, assumptions, phase_saving, 0)
        return bool(is_consistent), assigned or []

    def flip_bits(self, assumptions: Sequence[int], preferences: dict[int, int], ticks: int) -> Array | NoValues:
        model, _cost = pysolvers.cadical300_flipbits(self._capsule, assumptions, preferences, ticks, 0)
        return NoValues.GAVE_UP if model is None else np.array(model) > 0

    def set_phases(self, literals: Sequence[int]) -> None:
        # Or it would try all true and all false first. Unlike CaDiCaL's own setter, python-sat's works at any time.
        pysolvers.cadical300_set(self._capsule, "lucky", 0)
        pysolvers.cadical300_setphases(self._capsule, literals)

    def counters(self) -> dict[str, int]:
        """The restarts, conflicts, decisions and propagations so far."""
        return dict(pysolvers.cadical300_acc_stats(self._capsule))

    @staticmethod
    def has_option(name: str) -> bool:
        return name.isalnum() and bool(_is_valid_option(name.encode()))

    def statistic(self, name: str) -> int:
        return int(_statistic(self._solver, name.encode()))

    def _reserve_ids(self, clauses: int) -> None:
        """Or a lemma that it derives while it loads would take the next clause's id. Only a header can reserve them."""
        header = b"p cnf 0 %d\n" % clauses
        file = _open_memory(header, len(header), b"r")
        _read_dimacs(self._solver, file, b"header", byref(c_int()), 0)
        _close(file)

    def _apply(self, method: Callable[[int, bytes, int], bool], options: Mapping[str, float]) -> None:
        for name, value in options.items():
            if not method(self._solver, name.encode(), int(value)):
                raise ValueError(f"CaDiCaL does not take {name}={value}")


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    solver = Cadical(formula, options, context.cleanup, proof)
    return lambda: solver.search_assuming(formula.assumptions)
