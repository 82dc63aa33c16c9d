"""The folder for all that survives a restart. One daemon locks it at a time, and only its user can read it."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from satfolio_server.errors import LimitError, UserError
from satfolio_server.service.descriptors import naming_exhaustion


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The kernel drops the lock however the process ends."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another daemon is using the state folder {folder}") from None
        yield


def private_part(folder: Path, name: str) -> Path:
    (part := folder / name).mkdir(mode=0o700, exist_ok=True)
    return part


@contextlib.contextmanager
def naming_disk_errors() -> Iterator[None]:
    try:
        with naming_exhaustion():
            yield
    except OSError as error:
        raise LimitError(f"the daemon's state folder cannot be written: {error.strerror}") from None
