"""Anonymous files in memory, which processes share by descriptor and which no one can change once sealed."""

import ctypes
import fcntl
import os

# Linux's own numbers. A Python that was built for an old glibc, as conda's are, lacks these and `os.memfd_create`.
_MFD_CLOEXEC, _MFD_ALLOW_SEALING = 1, 2
_F_ADD_SEALS, _F_GET_SEALS = 1033, 1034
_F_SEAL_WRITE, _ALL_SEALS = 8, 15
_libc = ctypes.CDLL(None, use_errno=True)


def create() -> int:
    descriptor: int = _libc.memfd_create(b"satfolio", _MFD_CLOEXEC | _MFD_ALLOW_SEALING)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


def write_at(descriptor: int, data: bytes | memoryview, offset: int) -> None:
    view = memoryview(data)
    written = 0
    while written < view.nbytes:
        written += os.pwrite(descriptor, view.cast("B")[written:], offset + written)


def is_sealed(descriptor: int) -> bool:
    return bool(fcntl.fcntl(descriptor, _F_GET_SEALS) & _F_SEAL_WRITE)


def seal(descriptor: int) -> None:
    fcntl.fcntl(descriptor, _F_ADD_SEALS, _ALL_SEALS)
