"""Anonymous files in memory, which processes share by descriptor and which no one can change once sealed."""

import fcntl
import os

_ALL_SEALS = fcntl.F_SEAL_SEAL | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_GROW | fcntl.F_SEAL_WRITE


def create() -> int:
    return os.memfd_create("satfolio", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)


def write_at(descriptor: int, data: bytes | memoryview, offset: int) -> None:
    view = memoryview(data)
    written = 0
    while written < view.nbytes:
        written += os.pwrite(descriptor, view.cast("B")[written:], offset + written)


def is_sealed(descriptor: int) -> bool:
    return bool(fcntl.fcntl(descriptor, fcntl.F_GET_SEALS) & fcntl.F_SEAL_WRITE)


def seal(descriptor: int) -> None:
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, _ALL_SEALS)
