"""Stores literals in a memory file, block by block, and closes the gaps between variable numbers.

Solvers allocate by the highest number that they see, so they are given compact ones. A bitmap of the
numbers in use, with a running count for each word, renumbers in memory that even sparse input keeps small.
"""

import os
from typing import Any

import numpy as np

from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Limits, Shape
from satfolio_server.kernels import Array, helper, kernel
from satfolio_server.sizes import MIB, format_size

_RENUMBER_BLOCK = MIB // 4


def check_variable(number: int, limits: Limits, where: str = "") -> None:
    if number > limits.variables:
        raise LimitError(f"{where}variable {number} is past the limit of {limits.variables} (max-variables)")


class FormulaBuilder:
    def __init__(self, descriptor: int, limits: Limits) -> None:
        self.clauses = 0
        self.highest_variable = 0
        self._descriptor = descriptor
        self._limits = limits
        self._length = 0
        self._last_literal = 0
        self._has_empty_clause = False
        self._in_use = np.zeros(1, np.uint32)

    @property
    def clause_is_open(self) -> bool:
        return self._last_literal != 0

    def append(self, literals: Array) -> None:
        if not len(literals):
            return
        highest, clauses, empty_clauses = _tally(literals, self._last_literal)
        check_variable(highest, self._limits)
        if highest >> 5 >= len(self._in_use):
            grown = np.zeros(max((highest >> 5) + 1, 2 * len(self._in_use)), np.uint32)
            grown[: len(self._in_use)] = self._in_use
            self._in_use = grown
        _mark_variables(literals, self._in_use)
        self._store(literals, self._length)
        self._length += len(literals)
        self._last_literal = int(literals[-1])
        self._has_empty_clause |= empty_clauses > 0
        self.clauses += clauses
        self.highest_variable = max(self.highest_variable, highest)

    def finish(self, declared_variables: int, warnings: list[str]) -> Shape:
        """End an open clause, renumber and seal."""
        if self.clause_is_open:
            self.append(np.zeros(1, np.int32))
        self._in_use[0] |= 1  # Zero keeps its number.
        used_before = np.empty(len(self._in_use), np.int32)
        variables = _count_in_use(self._in_use, used_before) - 1
        if variables < self.highest_variable:
            self._renumber(used_before)
        sent_numbers = np.empty(variables + 1, np.int32)
        _list_in_use(self._in_use, sent_numbers)
        self._store(sent_numbers[1:], self._length)
        memory_file.seal(self._descriptor)
        declared = max(declared_variables, self.highest_variable)
        return Shape(variables, declared, self.clauses, self._length, self._has_empty_clause, tuple(warnings))

    def _renumber(self, used_before: Array) -> None:
        for start in range(0, self._length, _RENUMBER_BLOCK):
            block = np.empty(min(_RENUMBER_BLOCK, self._length - start), np.int32)
            os.preadv(self._descriptor, [block.data], 4 * start)
            _renumber(block, self._in_use, used_before)
            self._store(block, start)

    def _store(self, words: Array, position: int) -> None:
        if 4 * (position + len(words)) > self._limits.stored_bytes:
            room = format_size(self._limits.stored_bytes)
            raise LimitError(f"the parsed formula is larger than {room} (memory-limit, memory-total)")
        memory_file.write_at(self._descriptor, words.data, 4 * position)


@kernel
def _tally(literals: Array, previous: int) -> tuple[int, int, int]:
    """The highest variable, the clauses that end here, and how many of those are empty."""
    highest, clauses = 0, 0
    for position in range(len(literals)):
        highest = max(highest, abs(literals[position] + 0))  # Adding widens, so that -2**31 has a magnitude.
        clauses += literals[position] == 0
    empty_clauses = int((literals[0] | previous) == 0)
    for position in range(len(literals) - 1):
        empty_clauses += (literals[position] | literals[position + 1]) == 0
    return highest, clauses, empty_clauses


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
