"""Calls the solvers in python-sat's extension directly, from numba: eight times faster than through lists.

All that relies on the layout of that build's structures is here, and no other build is accepted.
"""

import contextlib
import ctypes
import functools
from typing import Any

import numpy as np
import pysat
import pysolvers
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from satfolio_server.errors import UnsupportedBuildError
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.solvers.claim import NoValues

SATISFIABLE, UNSATISFIABLE = 10, 20

PYTHON_SAT = "1.9.dev27"
# Offsets of the fields for proofs in Glucose's solver. python-sat's own switch gives only unbounded text.
_CERTIFIED_OUTPUT, _CERTIFIED_UNSAT, _VBYTE = 0xC0, 0xD0, 0xD1

if pysat.__version__ != PYTHON_SAT:
    raise UnsupportedBuildError("python-sat", PYTHON_SAT, pysat.__version__)

_library = ctypes.CDLL(pysolvers.__file__)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def function(symbol: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((symbol, _library))


@functools.cache
def address(symbol: str) -> int:
    """A native function's address. numba can cache a kernel that is passed this, but not one that embeds it."""
    return ctypes.cast(_library[symbol], ctypes.c_void_p).value or 0


def solver_in(capsule: object) -> int:
    return int(_capsule_pointer(capsule, None))


def kissat_file(stream: int) -> Any:
    """Kissat's `struct file`: the stream, flags, a path and a byte count."""
    return (ctypes.c_void_p * 4)(stream)


def minisat_vector(items: Array) -> tuple[Array, Array]:
    """MiniSat's `vec` over the items: a pointer, then a size and a capacity. The second array views those two."""
    vector = np.array([items.ctypes.data, 0], np.int64)
    return vector, vector.view(np.int32)[2:]


def log_glucose_proof(solver: int, stream: int, cleanup: contextlib.ExitStack) -> None:
    is_certified = ctypes.c_bool.from_address(solver + _CERTIFIED_UNSAT)
    is_certified.value = ctypes.c_bool.from_address(solver + _VBYTE).value = True
    ctypes.c_void_p.from_address(solver + _CERTIFIED_OUTPUT).value = stream
    # Otherwise python-sat would release a file object along with the solver, and there is none.
    cleanup.callback(setattr, is_certified, "value", False)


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
