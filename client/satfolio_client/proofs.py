"""Where a proof goes as it arrives."""

import contextlib
import errno
import os
import re
import stat
import sys
from typing import Any, BinaryIO, Self

ProofTarget = str | os.PathLike[str] | BinaryIO
"""A path, "-" for standard output, or a binary file."""

_STANDARD_OUTPUT, _STANDARD_ERROR = 1, 2


class ProofWriter:
    """A context around one solve. After an answer, the path holds that answer's proof or nothing.

    An older file is emptied by an answer without a proof, and so is a proof that is cut off. An error before the proof
    begins leaves the file as it was, since the path itself may be the mistake.
    """

    def __init__(self, target: ProofTarget, formula: object = None) -> None:
        self.has_proof = False
        self._path = os.fspath(target) if isinstance(target, str | os.PathLike) else None
        self._file: BinaryIO | None = None if isinstance(target, str | os.PathLike) else target
        self._descriptor = _STANDARD_OUTPUT if target == "-" else _open_descriptor(self._path)
        existing = _status(target if self._descriptor is None else self._descriptor)
        if existing and stat.S_ISREG(existing.st_mode) and _is_same(existing, formula):
            raise OSError(errno.EEXIST, "the proof would overwrite the formula", self._path)
        if self._path is not None and self._descriptor is None and not _is_writable(self._path):
            raise OSError(errno.EACCES, "a proof cannot be written there", self._path)  # Before the solving.

    def write(self, part: bytes) -> None:
        if self._file is None:
            self._file = self._open()
        self._file.write(part)
        self.has_proof = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._path is None:
            return
        is_whole = False
        try:
            if self._file:
                self._file.close()
            is_whole = self.has_proof and not failure
        finally:
            if not is_whole and self._descriptor is None and (self._file or not failure):
                _empty(self._path)

    def _open(self) -> BinaryIO:
        if self._descriptor is None:
            return open(self._path or "", "wb")
        if sys.stdout:
            sys.stdout.flush()  # What was printed before the proof comes before it.
        return open(self._descriptor, "wb", closefd=False)


def _open_descriptor(path: str | None) -> int | None:
    """The descriptor that this process already writes the path through.

    Opening /dev/stdout anew would truncate a redirected file and start at its top, so that the proof and the other
    output overwrite each other.
    """
    if path is None or not (status := _status(path)):
        return None
    named = map(int, re.findall(r"^/(?:dev|proc/self)/fd/(\d+)$", path))
    return next((number for number in (*named, _STANDARD_OUTPUT, _STANDARD_ERROR) if _is_same(status, number)), None)


def _status(file: Any) -> os.stat_result | None:
    """Of a path, a descriptor or an open file. None for anything else."""
    with contextlib.suppress(OSError, AttributeError):
        return os.stat(file if isinstance(file, str | os.PathLike | int) else file.fileno())
    return None


def _is_same(status: os.stat_result, file: object) -> bool:
    return (other := _status(file)) is not None and os.path.samestat(status, other)


def _is_writable(path: str) -> bool:
    if os.path.exists(path):
        return not os.path.isdir(path) and os.access(path, os.W_OK)
    folder = os.path.dirname(path) or "."
    return bool(path) and os.path.isdir(folder) and os.access(folder, os.W_OK)


def _empty(path: str) -> None:
    """Makes no new file. A checker that waits on a named pipe sees its end."""
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | getattr(os, "O_NONBLOCK", 0)))
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENXIO):  # ENXIO: nobody reads the pipe.
            raise
