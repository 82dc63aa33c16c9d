"""Extends numba's cache of compiled kernels to load those that were compiled ahead of time.

numba ignores a cache folder that it cannot write, and code that was compiled for any other processor model. Without
this module, a read-only install or a container image could not use the kernels that it ships with.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding

from satfolio_server.errors import UnsupportedBuildError

# This package holds all that relies on numba's internals, which change between minor releases.
NUMBA = "0.68"
if not numba.__version__.startswith(NUMBA + "."):
    raise UnsupportedBuildError("numba", NUMBA, numba.__version__)

from numba.core import caching, config  # noqa: E402

_X86_64_V2 = ("crc32", "cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3")
_X86_64_V3 = (*_X86_64_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")


@functools.cache
def portable_targets() -> tuple[str, ...]:
    """The values of NUMBA_CPU_NAME, with NUMBA_CPU_FEATURES empty, whose code runs here. The fastest is first."""
    with contextlib.suppress(RuntimeError):  # LLVM cannot tell on every platform.
        if all(map(binding.get_host_cpu_features().get, _X86_64_V3)):
            return "x86-64-v3", "generic"
    return ("generic",)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        try:
            self._writable = _QuickCache(function)
        except RuntimeError:  # No folder is writable: what is missing is compiled at each start.
            self._writable = caching.NullCache()

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._writable.load_overload(signature, context) or self._load_precompiled(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._writable.save_overload(signature, compiled)

    def _load_precompiled(self, signature: Any, context: Any) -> Any:
        for target in (None, *(() if config.CPU_NAME else portable_targets())):
            with contextlib.suppress(OSError, RuntimeError):  # The folder is unreadable, or there is none.
                if compiled := _Precompiled(self._function, target).load_overload(signature, context):
                    return compiled
        return None


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Skips numba's import of its whole compiler, which a cache hit does not need and which slows every start."""
        return self._load_overload(signature, context)


class _OnlyRead:
    def ensure_cache_path(self) -> None:
        pass


class _NamedFolder(_OnlyRead, caching.UserProvidedCacheLocator):  # type: ignore[misc]
    pass


class _BesideTheSource(_OnlyRead, caching.InTreeCacheLocator):  # type: ignore[misc]
    pass


class _ReadOnlyFolder(caching.CompileResultCacheImpl):  # type: ignore[misc]
    # With NUMBA_CACHE_DIR, only that folder counts, so an empty one still makes numba compile afresh.
    _locator_classes = (_NamedFolder, _BesideTheSource)


class _Precompiled(_QuickCache):
    """The code for a portable target or, with None, for this very processor."""

    _impl_class = _ReadOnlyFolder

    def __init__(self, function: Callable[..., Any], target: str | None) -> None:
        super().__init__(function)
        self._target = target

    def _index_key(self, signature: Any, generator: Any) -> Any:
        signature, (platform, *processor), code = super()._index_key(signature, generator)
        return signature, (platform, *((self._target, "") if self._target else processor)), code
