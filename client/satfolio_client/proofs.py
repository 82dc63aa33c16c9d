"""Where a proof goes as it arrives."""

import errno
import os
from typing import BinaryIO, Self

ProofTarget = str | os.PathLike[str] | BinaryIO


def check_spares(formula: object, proof: ProofTarget | None) -> None:
    if not (isinstance(formula, os.PathLike) and isinstance(proof, str | os.PathLike)):
        return
    if os.path.exists(proof) and os.path.samefile(formula, proof):
        raise OSError(errno.EEXIST, "the proof would overwrite the formula", os.fspath(proof))


class ProofWriter:
    """A path is opened only when there is a proof, and left empty if the proof is cut off."""

    def __init__(self, target: ProofTarget) -> None:
        self._path = target if isinstance(target, str | os.PathLike) else None
        self._file: BinaryIO | None = None if isinstance(target, str | os.PathLike) else target
        if self._path is not None:  # Before the solving, not after it.
            folder = os.path.dirname(os.path.abspath(self._path))
            if os.path.isdir(self._path) or not os.access(
                self._path if os.path.exists(self._path) else folder, os.W_OK
            ):
                raise OSError(errno.EACCES, "a proof cannot be written there", os.fspath(self._path))

    def write(self, part: bytes) -> None:
        self._file = self._file or open(self._path or "", "wb")  # noqa: SIM115
        self._file.write(part)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if self._path is not None and self._file:
            with self._file:
                if failure and os.path.isfile(self._path):
                    self._file.truncate(0)
