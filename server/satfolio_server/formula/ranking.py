"""Renumbers the variables that are in use as 1 to n, in their original order.

Solvers allocate memory by the highest variable number, so gaps would waste it. A variable's new number is its rank in a
bitmap of the numbers in use, found with a running count for each word. That takes two bits for each possible number,
where a lookup table would take 32.
"""

from typing import Any

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel


class Ranking:
    def __init__(self) -> None:
        self._in_use = np.ones(1, np.uint32)  # Zero keeps its number.
        self._used_before = np.zeros(1, np.int32)

    def mark(self, literals: Array, highest: int) -> None:
        if highest >> 5 >= len(self._in_use):
            grown = np.zeros(max((highest >> 5) + 1, 2 * len(self._in_use)), np.uint32)
            grown[: len(self._in_use)] = self._in_use
            self._in_use = grown
        _mark_variables(literals, self._in_use)

    def count(self) -> int:
        """The number of variables in use. Call it after `mark`: `numbers` and `renumber` need its running counts."""
        self._used_before = np.empty(len(self._in_use), np.int32)
        return _count_in_use(self._in_use, self._used_before) - 1

    def numbers(self) -> Array:
        """Those in use, in ascending order."""
        numbers = np.empty(int(self._used_before[-1]) + int(self._in_use[-1]).bit_count(), np.int32)
        _list_in_use(self._in_use, numbers)
        return numbers[1:]

    def renumber(self, literals: Array) -> None:
        """Replace each variable by its rank, from 1 on."""
        _renumber(literals, self._in_use, self._used_before)


@kernel
def _mark_variables(literals: Array, in_use: Array) -> None:
    for literal in literals:
        variable = np.uint32(abs(literal))
        in_use[variable >> 5] |= 1 << (variable & 31)


@helper
def _count_bits(word: Any) -> Any:
    word = word - ((word >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    return ((((word + (word >> 4)) & 0x0F0F0F0F) * 0x01010101) >> 24) & 0xFF


@kernel
def _count_in_use(in_use: Array, used_before: Array) -> int:
    total = 0
    for word in range(len(in_use)):
        used_before[word] = total
        total += _count_bits(np.int64(in_use[word]))
    return total


@kernel
def _list_in_use(in_use: Array, numbers: Array) -> None:
    count = 0
    for word in range(len(in_use)):
        if in_use[word]:
            for bit in range(32):
                if (in_use[word] >> bit) & 1:
                    numbers[count] = 32 * word + bit
                    count += 1


@kernel
def _renumber(literals: Array, in_use: Array, used_before: Array) -> None:
    for position in range(len(literals)):
        variable = abs(literals[position])
        lower_bits = in_use[variable >> 5] & ((1 << (variable & 31)) - 1)
        number = used_before[variable >> 5] + _count_bits(lower_bits)
        literals[position] = number if literals[position] > 0 else -number
