"""Writes a job's formula and proof with their digests, and checks them before use."""

import asyncio
import contextlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from satfolio_client.reading import CHUNK_BYTES
from satfolio_models.files import sync_folder

if TYPE_CHECKING:
    from hashlib import _Hash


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
