"""Stores literals in a memory file, block by block, and closes the gaps between variable numbers."""

import os
import time
from collections.abc import Sequence

import numpy as np

from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.formula.ranking import Ranking
from satfolio_server.formula.shape import Limits, Shape, seal_formula
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.text.sizes import MIB, format_size

_RENUMBER_BLOCK = MIB // 4


def check_variable(number: int, limits: Limits, where: str = "") -> None:
    if number > limits.variables:
        raise LimitError(f"{where}variable {number} is past the limit of {limits.variables} (max-variables)")


def check_size(words: int, limits: Limits) -> None:
    if 4 * words > limits.stored_bytes:
        room = format_size(limits.stored_bytes)
        raise LimitError(f"the parsed formula is larger than {room} (memory-limit, memory-total)")


def unit_clauses(assumptions: Sequence[int], limits: Limits) -> Array:
    check_variable(max(map(abs, assumptions), default=0), limits, "assumed ")
    literals = np.zeros(2 * len(assumptions), np.int32)
    literals[::2] = assumptions
    return literals


class FormulaBuilder:
    def __init__(self, descriptor: int, limits: Limits) -> None:
        self.clauses = 0
        self.highest_variable = 0
        self._descriptor = descriptor
        self._limits = limits
        self._length = 0
        self._last_literal = 0
        self._has_empty_clause = False
        self._ranking = Ranking()
        self._started = time.monotonic()

    @property
    def clause_is_open(self) -> bool:
        return self._last_literal != 0

    def append(self, literals: Array) -> None:
        if not len(literals):
            return
        highest, clauses, empty_clauses = tally(literals, self._last_literal)
        check_variable(highest, self._limits)
        self._ranking.mark(literals, highest)
        self._store(literals, self._length)
        self._length += len(literals)
        self._last_literal = int(literals[-1])
        self._has_empty_clause |= empty_clauses > 0
        self.clauses += clauses
        self.highest_variable = max(self.highest_variable, highest)

    def finish(self, declared_variables: int, warnings: list[str], assumptions: Sequence[int]) -> Shape:
        """End an open clause, add the assumptions as unit clauses, renumber and seal."""
        if self.clause_is_open:
            self.append(np.zeros(1, np.int32))
        self.append(unit_clauses(assumptions, self._limits))
        variables = self._ranking.count()
        if variables < self.highest_variable:
            self._renumber()
        self._store(self._ranking.numbers(), self._length)
        declared = max(declared_variables, self.highest_variable)
        counts = variables, declared, self.clauses, self._length, self._has_empty_clause
        shape = Shape(*counts, tuple(warnings), len(assumptions), parse_seconds=time.monotonic() - self._started)
        return seal_formula(self._descriptor, shape)

    def _renumber(self) -> None:
        for start in range(0, self._length, _RENUMBER_BLOCK):
            block = np.empty(min(_RENUMBER_BLOCK, self._length - start), np.int32)
            os.preadv(self._descriptor, [block.data], 4 * start)
            self._ranking.renumber(block)
            self._store(block, start)

    def _store(self, words: Array, position: int) -> None:
        check_size(position + len(words), self._limits)
        memory_file.write_at(self._descriptor, words.data, 4 * position)


@kernel
def tally(literals: Array, previous: int) -> tuple[int, int, int]:
    """The highest variable, the clauses that end here, and how many of those are empty."""
    highest, clauses = 0, 0
    for position in range(len(literals)):
        highest = max(highest, abs(literals[position] + 0))  # Adding 0 widens to int64, or abs(-2**31) overflows.
        clauses += literals[position] == 0
    empty_clauses = int((literals[0] | previous) == 0)
    for position in range(len(literals) - 1):
        empty_clauses += (literals[position] | literals[position + 1]) == 0
    return highest, clauses, empty_clauses
