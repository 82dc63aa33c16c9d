"""Writes a job's formula and proof with their digests, and checks them before use."""

import asyncio
import contextlib
import errno
import hashlib
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from satfolio_client.reading import CHUNK_BYTES
from satfolio_models.files import sync_folder

if TYPE_CHECKING:
    from hashlib import _Hash


class ProofFile:
    """Its methods block. One that has failed, as on a full disk, can be called again."""

    def __init__(self, path: Path) -> None:
        self.size = 0
        self.digest = hashlib.sha256()
        self._path = path

    def append(self, part: bytes) -> None:
        check_free_space(self._path.parent, 2 * len(part))  # Other jobs must still be able to record their results.
        with self._path.open("r+b" if self.size else "wb") as file:
            file.seek(self.size)
            file.write(part)
        self.size += len(part)
        self.digest.update(part)

    def make_durable(self) -> None:
        with self._path.open("r+b") as file:
            make_durable(file, self._path.parent)


def check_free_space(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def append(file: BinaryIO, part: bytes, digest: "_Hash") -> None:
    digest.update(part)
    file.write(part)


def make_durable(file: BinaryIO, folder: Path) -> None:
    file.flush()
    os.fsync(file.fileno())
    sync_folder(folder)


async def open_if_intact(path: Path, digest: "_Hash", expected: bytes) -> BinaryIO | None:
    """The open file, if it exists and its content brings `digest` to the expected value."""
    with contextlib.ExitStack() as stack, contextlib.suppress(FileNotFoundError):
        file = stack.enter_context(path.open("rb"))
        while await asyncio.to_thread(_digest_more, file, digest):  # In parts, so that it can be cancelled.
            pass
        if digest.digest() == expected:
            file.seek(0)
            stack.pop_all()
            return file
    return None


def _digest_more(file: BinaryIO, digest: "_Hash") -> bool:
    digest.update(part := file.read(CHUNK_BYTES))
    return bool(part)
