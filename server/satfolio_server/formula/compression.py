"""Unpacks an input stream, going by its first bytes and never by its name."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from satfolio_server.errors import InputError, LimitError
from satfolio_server.sizes import KIB, format_size

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 256 * KIB  # A block and its literals stay in the processor's cache.

_FORMATS: list[tuple[str, tuple[bytes, ...], Callable[[Any], Any]]] = [
    ("gzip", (b"\x1f\x8b",), gzip.open),
    ("bzip2", (b"BZh",), bz2.open),
    ("xz", (b"\xfd7zXZ\x00",), lzma.open),
    ("lzma", (b"\x5d\x00\x00",), lzma.open),
    ("zstd", (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), zstd.open),
]


def unpacked_blocks(stream: io.BufferedReader, limit: int) -> Iterator[bytes]:
    start = stream.peek(6)
    name, unpacked = next(
        ((name, unpack(stream)) for name, marks, unpack in _FORMATS if start.startswith(marks)), ("input", stream)
    )
    size = 0
    try:
        while block := unpacked.read(BLOCK_BYTES):
            size += len(block)
            if size > limit:
                raise LimitError(f"the formula unpacks to more than {format_size(limit)} (max-unpacked)")
            yield block
    except EOFError:
        raise InputError(f"the {name} data ends early: the file may be cut short") from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InputError(f"the {name} data is damaged: {error}") from None
