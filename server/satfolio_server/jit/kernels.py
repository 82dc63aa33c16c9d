"""How numba kernels are compiled.

Kernels never allocate: their callers pass numpy arrays in. That lets numba leave out reference
counting, which otherwise dominates tight loops that call helpers, and it shortens compilation.
"""

import functools
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from satfolio_server.jit.cache import KernelCache

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

PACKAGES_WITH_HELPERS = ("features", "formula", "solvers")
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _sources_digest() -> str:
    here = Path(__file__)
    sources = [here, *(path for name in PACKAGES_WITH_HELPERS for path in here.parent.with_name(name).rglob("*.py"))]
    texts = (path.read_bytes() for path in sorted(sources))
    shared = b"".join(text for text in texts if b"helper" in text or b"@view" in text or b"intrinsic" in text)
    return f"_{zlib.crc32(shared):08x}"


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba names a cache file after the function, and would not notice a change to a helper in another file.
    function.__qualname__ += _sources_digest()
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(function)  # Where cache=True would put numba's own.
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def view(function: Function) -> Function:
    """Compile a helper that returns a slice, which without reference counts only inlined code may do."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def random_state(seed: int) -> Array:
    return np.array([seed], np.uint64)


@helper
def _random_bits(state: Array) -> Any:
    """The top 32 bits of Knuth's 64-bit linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(32))


@helper
def random_below(state: Array, bound: int) -> Any:
    return (_random_bits(state) * bound) >> 32


@helper
def random_fraction(state: Array) -> Any:
    return _random_bits(state) * 2.0**-32


@helper
def draw(order: Array, drawn: int, size: int, state: Array) -> Any:
    """The next step of a Fisher-Yates shuffle of `order[:size]`."""
    other = drawn + random_below(state, size - drawn)
    order[drawn], order[other] = order[other], order[drawn]
    return order[drawn]
