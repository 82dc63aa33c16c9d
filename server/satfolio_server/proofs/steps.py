"""A proof in memory, as a sequence of blocks of whole steps, and the ways to number it anew."""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array


class Steps(NamedTuple):
    """Three int32 arrays. Each step has one entry in `ids`, and in each of the others a run that ends with 0."""

    ids: Array
    """Of the clause that the step adds, or 0 if it deletes. In DRAT, which has no ids, every addition has 1."""
    literals: Array
    hints: Array
    """With an LRAT deletion, the ids to delete. In DRAT the runs are empty."""


def empty_clause() -> Steps:
    """As a step of DRAT."""
    return Steps(np.ones(1, np.int32), np.zeros(1, np.int32), np.zeros(1, np.int32))


def before_empty_clause(steps: Steps) -> tuple[Steps, bool]:
    """The steps up to and with the first that adds the empty clause, and whether there is one."""
    ends = np.flatnonzero(steps.literals == 0)
    found = np.flatnonzero((np.diff(ends, prepend=-1) == 1) & (steps.ids > 0))
    if not len(found):
        return steps, False
    last = found[0]
    hints_end = np.flatnonzero(steps.hints == 0)[last]
    return Steps(steps.ids[: last + 1], steps.literals[: ends[last] + 1], steps.hints[: hints_end + 1]), True


def in_sent_numbers(steps: Steps, formula: Formula) -> Steps:
    """Variables that a solver added get the numbers after the declared ones."""
    known, declared = formula.shape.variables, formula.shape.declared_variables
    if known == declared:
        return steps
    variables = np.abs(steps.literals)
    numbers = np.where(variables > known, variables + (declared - known), 0)
    is_known = (variables > 0) & (variables <= known)
    numbers[is_known] = formula.sent_numbers[variables[is_known] - 1]
    return steps._replace(literals=numbers * np.sign(steps.literals))


class CompactVariables:
    """The reverse of `in_sent_numbers`. Variables that the formula lacks get the next numbers, as they appear."""

    def __init__(self, formula: Formula) -> None:
        self._known = np.append(np.int32(0), formula.sent_numbers)
        self._added: dict[int, int] = {}

    def apply(self, steps: Steps) -> Steps:
        known, variables = self._known, np.abs(steps.literals)
        has_gaps = known[-1] >= len(known)
        numbers = np.minimum(np.searchsorted(known, variables) if has_gaps else variables, len(known) - 1)
        is_added = known[numbers] != variables
        added, positions = np.unique(variables[is_added], return_inverse=True)
        compact = [self._added.setdefault(variable, len(known) + len(self._added)) for variable in added.tolist()]
        numbers[is_added] = np.array(compact, np.int32)[positions]
        return steps._replace(literals=numbers.astype(np.int32) * np.sign(steps.literals))


class ConsecutiveIds:
    """Numbers LRAT steps on from the formula's clauses. Lean goes by a step's position, and so allows no gaps."""

    def __init__(self, clauses: int) -> None:
        self._last = clauses
        self._new_ids = np.arange(clauses + 1, dtype=np.int32)

    def apply(self, steps: Steps) -> Steps:
        added = steps.ids[steps.ids > 0]
        if (highest := int(added.max(initial=0))) >= len(self._new_ids):
            self._new_ids = np.pad(self._new_ids, (0, highest))
        self._new_ids[added] = np.arange(self._last + 1, self._last + 1 + len(added))
        self._last += len(added)
        hints = self._new_ids[np.abs(steps.hints)] * np.sign(steps.hints)
        return Steps(self._new_ids[steps.ids], steps.literals, hints)
