"""Unpacks an input stream, going by its first bytes and never by its name."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from satfolio_server.errors import InputError, LimitError
from satfolio_server.formula.shape import Limits
from satfolio_server.text.sizes import KIB, MIB, format_size

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 256 * KIB  # A block and its literals stay in the processor's cache.
_HARMLESS_BYTES = 128 * MIB  # The limit on the compression ratio applies only beyond this size.

_FORMATS: list[tuple[str, tuple[bytes, ...], Callable[[Any], Any]]] = [
    ("gzip", (b"\x1f\x8b",), gzip.open),
    ("bzip2", (b"BZh",), bz2.open),
    ("xz", (b"\xfd7zXZ\x00",), lzma.open),
    ("lzma", (b"\x5d\x00\x00",), lzma.open),
    ("zstd", (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"), zstd.open),
]
_NOT_UNPACKED = [
    (re.compile(mark, re.DOTALL), kind)
    for mark, kind in [
        (rb"PK(\x03\x04|\x05\x06|\x07\x08)", "a zip archive"),
        (rb"7z\xbc\xaf\x27\x1c", "a 7z archive"),
        (rb"Rar!\x1a\x07", "a RAR archive"),
        (rb".{257}ustar(  )?\x00", "a tar archive"),
        (rb"07070[12][0-9A-Fa-f]{104}|070707[0-7]{70}|\xc7\x71", "a cpio archive"),
        (rb"!<arch>\n", "an ar archive"),
        (rb"MSCF\x00", "a CAB archive"),
        (rb"\x04\x22\x4d\x18|\x02\x21\x4c\x18", "LZ4 data"),
        (rb"LZIP", "lzip data"),
        (rb"\x89LZO", "lzop data"),
        (rb"\x1f\x9d", "data from compress (.Z)"),
        # These are left only if a file was compressed twice.
        *((b"|".join(map(re.escape, marks)), f"{name} data") for name, marks, _ in _FORMATS),
    ]
]


class _CountedStream:
    """A pipe cannot tell how much has been read from it."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.consumed = 0
        self._stream = stream

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.consumed += len(data)
        return data


def unpacked_blocks(stream: io.BufferedReader, limits: Limits) -> Iterator[bytes]:
    start, counted = stream.peek(6), _CountedStream(stream)
    name, unpacked = next(
        ((name, unpack(counted)) for name, marks, unpack in _FORMATS if start.startswith(marks)), ("input", counted)
    )
    size = 0
    try:
        while block := unpacked.read(BLOCK_BYTES):
            if not size and (kind := next((kind for mark, kind in _NOT_UNPACKED if mark.match(block)), None)):
                inside = "" if unpacked is counted else f" inside {name}"
                raise InputError(f"this is {kind}{inside}; unpack it first")
            size += len(block)
            if size > limits.unpacked_bytes:
                raise LimitError(
                    f"the formula unpacks to more than {format_size(limits.unpacked_bytes)} (max-unpacked)"
                )
            if size > max(_HARMLESS_BYTES, limits.expansion * counted.consumed):
                raise LimitError(f"the {name} data unpacks to over {limits.expansion} times its size (max-expansion)")
            yield block
    except EOFError:
        raise InputError(f"the {name} data ends early: the file may be cut short") from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise InputError(f"the {name} data is damaged: {error}") from None
