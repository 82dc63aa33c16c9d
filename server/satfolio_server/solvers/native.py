"""Calls the solvers in python-sat's extension directly, from numba: eight times faster than through lists."""

import ctypes
import functools
from typing import Any

import numpy as np
import pysolvers
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.solvers.claim import NoValues

SATISFIABLE, UNSATISFIABLE = 10, 20

_library = ctypes.CDLL(pysolvers.__file__)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def function(symbol: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((symbol, _library))


@functools.cache
def address(symbol: str) -> int:
    """Kernels take functions as addresses, which keeps them cacheable."""
    return ctypes.cast(_library[symbol], ctypes.c_void_p).value or 0


def solver_in(capsule: object) -> int:
    return int(_capsule_pointer(capsule, None))


@intrinsic  # type: ignore[untyped-decorator]
def call(_context: Any, target: Any, solver: Any, first: Any, second: Any) -> Any:
    """`int target(solver, first, second)`. Arguments travel in registers, so a callee may take fewer."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(ir.IntType(32), [ir.IntType(64)] * 3)
        return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), values[1:])

    return types.int32(types.int64, types.int64, types.int64, types.int64), generate


@kernel
def add_literals(add: int, solver: int, literals: Array) -> None:
    for literal in literals:
        call(add, solver, literal, 0)


@kernel
def _read_values(value_of: int, solver: int, values: Array) -> None:
    for variable in range(len(values)):
        # The 1 lets CaDiCaL answer for a variable that occurs only in tautologies.
        values[variable] = call(value_of, solver, variable + 1, 1) > 0


def claim_for(status: int, value_of: int, solver: int, variables: int) -> Array | NoValues:
    if status != SATISFIABLE:
        return NoValues.UNSATISFIABLE if status == UNSATISFIABLE else NoValues.GAVE_UP
    values = np.empty(variables, np.bool_)
    _read_values(value_of, solver, values)
    return values
