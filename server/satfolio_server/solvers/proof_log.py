"""A C stream to which a solver writes binary DRAT, and which keeps it in a memory file up to a bound.

Past the bound the stream goes on taking bytes and drops them, since a solver that cannot write would abort, and it may
yet find an assignment.
"""

import contextlib
import ctypes
import os
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p

from satfolio_server.formula import memory_file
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
    def __init__(self, file: int, most_bytes: int, cleanup: contextlib.ExitStack) -> None:
        self.first_variable = 1
        """The number that the solver writes for variable 1."""
        self._file, self._most_bytes = file, most_bytes
        self._size = 0
        self._is_whole = True
        self._functions = _StreamFunctions(write=_Write(self._write))
        self._buffer = ctypes.create_string_buffer(_BUFFER_BYTES)
        self.stream: int = _open(None, b"w", self._functions)
        if not self.stream:
            raise MemoryError("cannot allocate a stream for the proof")
        cleanup.callback(self._close)
        _set_buffer(self.stream, self._buffer, _FULLY_BUFFERED, _BUFFER_BYTES)

    def finish(self) -> bool:
        """Whether the file holds all that was written. Anything later is dropped."""
        _flush(self.stream)
        is_whole, self._is_whole = self._is_whole, False
        return is_whole

    def _write(self, _cookie: int, address: int, count: int) -> int:
        if self._is_whole:
            self._is_whole = False  # Stays false if the write raises, since ctypes swallows the exception.
            if self._size + count > self._most_bytes:
                os.ftruncate(self._file, 0)
            else:
                memory_file.write_at(self._file, ctypes.string_at(address, count), self._size)
                self._size += count
                self._is_whole = True
        return count

    def _close(self) -> None:
        _close(self.stream)
