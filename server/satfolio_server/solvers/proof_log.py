"""A C stream to which a solver writes its proof in binary, and which hands it on block by block.

After an error the stream goes on taking bytes and drops them, since a solver that cannot write would abort, and it may
yet find an assignment.
"""

import contextlib
import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p

from satfolio_server.solvers import native
from satfolio_server.text.sizes import KIB

_BUFFER_BYTES = 256 * KIB
_FULLY_BUFFERED = 0
_Write = ctypes.CFUNCTYPE(c_ssize_t, c_void_p, c_void_p, c_size_t)


class _StreamFunctions(ctypes.Structure):
    _fields_ = (("read", c_void_p), ("write", _Write), ("seek", c_void_p), ("close", c_void_p))


_open = native.function("fopencookie", c_void_p, c_void_p, c_char_p, _StreamFunctions)
_set_buffer = native.function("setvbuf", c_int, c_void_p, c_void_p, c_int, c_size_t)
_flush = native.function("fflush", c_int, c_void_p)
_close = native.function("fclose", c_int, c_void_p)


class ProofLog:
    def __init__(
        self, take: Callable[[bytes], None], cleanup: contextlib.ExitStack, is_lrat: bool, only_rup: bool
    ) -> None:
        self.is_lrat = is_lrat
        """Otherwise it is DRAT."""
        self.only_rup = only_rup
        """Whether the solver must do without RAT steps, and so without variables of its own."""
        self.first_variable = 1
        """The number that the solver writes for variable 1."""
        self._take: Callable[[bytes], None] | None = take
        self._error: Exception | None = None
        self._functions = _StreamFunctions(write=_Write(self._write))
        self._buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
        self.stream: int = _open(None, b"w", self._functions)
        if not self.stream:
            raise MemoryError("cannot allocate a stream for the proof")
        cleanup.callback(self._close)
        _set_buffer(self.stream, self._buffer, _FULLY_BUFFERED, _BUFFER_BYTES)

    def finish(self) -> None:
        """Hands on the rest, and raises what `take` has raised. Anything that is written later is dropped."""
        _flush(self.stream)
        self._take = None
        if self._error:
            raise self._error

    def _write(self, _cookie: int, address: int, count: int) -> int:
        try:
            if self._take:
                self._take(ctypes.string_at(address, count))
        except Exception as error:  # ctypes would swallow it.
            self._take, self._error = None, error.with_traceback(None)
        return count

    def _close(self) -> None:
        self._take = None
        _close(self.stream)
