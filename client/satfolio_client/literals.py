"""Packs clauses as the daemon takes them: little-endian int32, with a 0 after each clause."""

import array
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from satfolio_client.errors import InvalidInput

Clauses = Iterable[Iterable[int]]
"""Also pysat's CNF, and numpy arrays: one clause a row, or flat with a 0 after each clause."""

BLOCK_LITERALS = 1 << 18
_NO_ZERO = "0 is not a literal; leave it off the end of each clause"


def packed_blocks(clauses: Clauses) -> Iterator[bytes]:
    """Each block holds whole clauses, unless they come as a flat array."""
    numpy = sys.modules.get("numpy")  # Whoever has an array has imported it.
    if numpy and isinstance(clauses, numpy.ndarray) and clauses.dtype.kind in "iu" and clauses.ndim in (1, 2):
        return _blocks_of_array(clauses, numpy)
    return _blocks_of_sequences(clauses)


def packed(words: Iterable[int]) -> bytes:
    return _swapped_if_big_endian(array.array("i", words)).tobytes()


def unpacked(data: bytes | bytearray) -> "array.array[int]":
    return _swapped_if_big_endian(array.array("i", data))


def checked_literals(literals: Iterable[int]) -> list[int]:
    try:
        words = array.array("i", list(literals)).tolist()
    except (TypeError, OverflowError) as error:
        raise InvalidInput(f"literals must be 32-bit integers: {error}") from error
    if 0 in words:
        raise InvalidInput("0 is not a literal")
    return words


def _blocks_of_sequences(clauses: Clauses) -> Iterator[bytes]:
    remaining = iter(clauses)
    while True:
        literals: list[int] = []
        count = 0
        try:
            for clause in remaining:
                literals.extend(clause)
                literals.append(0)
                count += 1
                if len(literals) >= BLOCK_LITERALS:
                    break
            words = array.array("i", literals)
        except (TypeError, OverflowError) as error:
            raise InvalidInput(f"a clause must be a sequence of 32-bit integers: {error}") from error
        if literals.count(0) != count:
            raise InvalidInput(_NO_ZERO)
        if not count:
            return
        yield _swapped_if_big_endian(words).tobytes()


def _swapped_if_big_endian(words: "array.array[int]") -> "array.array[int]":
    if sys.byteorder == "big":
        words.byteswap()
    return words


def _blocks_of_array(clauses: Any, numpy: Any) -> Iterator[bytes]:
    is_flat = clauses.ndim == 1
    if is_flat and len(clauses) and clauses[-1]:
        raise InvalidInput("a flat array needs a 0 after each clause, the last one too")
    rows = BLOCK_LITERALS if is_flat else 1 + BLOCK_LITERALS // (clauses.shape[1] + 1)
    for start in range(0, len(clauses), rows):
        block = clauses[start : start + rows]
        if block.size and not -(2**31) <= int(block.min()) <= int(block.max()) < 2**31:
            raise InvalidInput("a clause must be a sequence of 32-bit integers")
        if not is_flat and not block.all():
            raise InvalidInput(_NO_ZERO)
        yield (block if is_flat else numpy.pad(block, ((0, 0), (0, 1)))).astype("<i4").tobytes()
