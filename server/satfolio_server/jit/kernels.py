"""How numba kernels are compiled.

Kernels never allocate: their callers pass numpy arrays in. That lets numba leave out reference
counting, which otherwise dominates tight loops that call helpers, and it shortens compilation.
"""

import contextlib
import functools
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from satfolio_server.jit.cache import KernelCache

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_SERVER = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (satfolio_server[\w.]*) import ([\w, ]*)", re.MULTILINE)
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _digest_with_imports(source: Path) -> int:
    """Of a file, and of every file of compiled code that it may take a helper or a constant from."""
    text = source.read_bytes()
    digest = zlib.crc32(text)
    for module, names in _IMPORT.findall(text):
        path = _SERVER.joinpath(*module.decode().split("."))
        for file in (path.with_suffix(".py"), *(path / f"{name.strip()}.py" for name in names.decode().split(","))):
            if _is_compiled(file):
                digest = zlib.crc32(_digest_with_imports(file).to_bytes(4), digest)
    return digest


@functools.cache
def _is_compiled(file: Path) -> bool:
    return file.is_file() and bool(re.search(rb"@helper|@view|@kernel|intrinsic|numba.njit", file.read_bytes()))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba names a cache file after the function, and would not notice a change to a helper in another file.
    function.__qualname__ += f"_{_digest_with_imports(Path(function.__code__.co_filename)):08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = KernelCache(function)  # Where cache=True would put numba's own.
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def view(function: Function) -> Function:
    """Compile a helper that returns a slice, which without reference counts only inlined code may do."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@contextlib.contextmanager
def on_first_compilation(notify: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    class Listener(event.Listener):  # type: ignore[misc]
        on_start = staticmethod(lambda _: notify_once())
        on_end = staticmethod(lambda _: None)

    notify_once = functools.cache(notify)
    with event.install_listener("numba:compile", Listener()):
        yield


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
