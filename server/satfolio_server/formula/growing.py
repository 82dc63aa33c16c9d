"""The formula of an incremental session, which gains clauses between solves.

Variables are renumbered without gaps, as in a stored formula. Once a variable has its number it keeps it, because the
solver still holds the earlier clauses.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from satfolio_server.errors import InputError
from satfolio_server.formula.builder import check_size, check_variable, tally, unit_clauses
from satfolio_server.formula.ranking import Ranking
from satfolio_server.formula.shape import Limits, Shape
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array

_BLOCK = 1 << 18


class GrowingFormula:
    def __init__(self) -> None:
        self._literals = np.empty(0, np.int32)
        self._length = 0
        self._clauses = 0
        self._has_empty_clause = False
        self._highest = 0
        self._ranking = Ranking()
        self._sent_numbers = np.empty(0, np.int32)
        self._by_rank = np.zeros(1, np.int32)
        """The compact literal for each signed rank. Negative ranks index from the end."""

    def catch_up(self, file: int, words: int, assumptions: Sequence[int], declared: int, limits: Limits) -> Formula:
        """Read the clauses that were added to the file, which now holds `words` literals and zeros.

        Returns the whole formula, with the assumptions as its last unit clauses. It is valid until the next call. An
        error leaves this object as it was.
        """
        check_variable(declared, limits)
        check_size(words, limits)
        units = unit_clauses(assumptions, limits)
        length = words + len(units)
        self._reserve(length)
        self._read(file, words)
        self._literals[words:length] = units
        added = self._literals[self._length : length]
        highest, clauses, empty_clauses = tally(added, 0) if len(added) else (0, 0, 0)
        check_variable(highest, limits)
        self._renumber(added, highest)
        self._length = words
        self._clauses += clauses - len(assumptions)
        self._has_empty_clause |= empty_clauses > 0
        self._highest = max(self._highest, highest, declared)
        shape = Shape(
            variables=len(self._sent_numbers),
            declared_variables=self._highest,
            clauses=self._clauses + len(assumptions),
            length=length,
            has_empty_clause=self._has_empty_clause,
            assumed=len(assumptions),
        )
        return Formula(shape, _read_only(self._literals[:length]), _read_only(self._sent_numbers[:]))

    def number(self, literals: Sequence[int], formula: Formula, limits: Limits) -> tuple[list[int], Formula]:
        """The compact literals, which need be in no clause, and the last formula with their variables added."""
        if 0 in literals:
            raise InputError("0 is not a literal")
        check_variable(highest := max(map(abs, literals), default=0), limits)
        self._renumber(numbered := np.array(literals, np.int32), highest)
        self._highest = max(self._highest, highest)
        shape = replace(formula.shape, variables=len(self._sent_numbers), declared_variables=self._highest)
        return numbered.tolist(), Formula(shape, formula.literals, _read_only(self._sent_numbers[:]))

    def _reserve(self, length: int) -> None:
        if length > len(self._literals):
            grown = np.empty(length + length // 4, np.int32)
            grown[: self._length] = self._literals[: self._length]
            self._literals = grown

    def _read(self, file: int, words: int) -> None:
        for start in range(self._length, words, _BLOCK):
            block = self._literals[start : min(start + _BLOCK, words)]
            if os.preadv(file, [block.data], 4 * start) != block.nbytes:
                raise EOFError(f"the clauses end before word {words}")

    def _renumber(self, literals: Array, highest: int) -> None:
        self._ranking.mark(literals, highest)
        if self._ranking.count() > len(self._sent_numbers):
            self._number_new_variables()
        self._ranking.renumber(literals)
        for start in range(0, len(literals), _BLOCK):
            block = literals[start : start + _BLOCK]
            block[:] = self._by_rank[block]

    def _number_new_variables(self) -> None:
        """New variables get the next numbers, in their original order, since solvers take that order as a hint."""
        numbers, known = self._ranking.numbers(), len(self._sent_numbers)
        ranks = self._sent_numbers.copy()
        self._ranking.renumber(ranks)
        compact = np.zeros(len(numbers), np.int32)
        compact[ranks - 1] = np.arange(1, known + 1)
        is_new = compact == 0
        compact[is_new] = np.arange(known + 1, len(numbers) + 1)
        self._sent_numbers = np.concatenate([self._sent_numbers, numbers[is_new]])
        self._by_rank = np.concatenate([[0], compact, -compact[::-1]], dtype=np.int32)


def _read_only(words: Array) -> Array:
    """Stored formulas are read-only arrays. For a writable one, numba would compile each kernel a second time."""
    words.flags.writeable = False
    return words
