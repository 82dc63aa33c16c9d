"""Copies a formula's clauses into the solver, at once or in stages by their highest variable."""

import numpy as np

from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.solvers.minicdcl.database import collect_garbage, store_at_root, with_room
from satfolio_server.solvers.minicdcl.decisions import activate
from satfolio_server.solvers.minicdcl.propagation import attach
from satfolio_server.solvers.minicdcl.state import HEADER, ORIGINAL, Solver


class Loader:
    def __init__(self, formula: Formula, in_stages: bool) -> None:
        self._literals = formula.literals
        self._starts, self._sizes, self._highest = np.empty((3, formula.shape.clauses), np.uint32)
        _list_clauses(formula.literals, self._starts, self._sizes, self._highest)
        if in_stages:
            order = np.argsort(self._highest, kind="stable")
            self._starts, self._sizes, self._highest = self._starts[order], self._sizes[order], self._highest[order]
        self._clauses = self._variables = 0

    def load(self, solver: Solver, variables: int) -> Solver:
        """All clauses over the variables up to this one. Unless it loads in stages, that must be the last variable."""
        if variables <= self._variables:
            return solver
        first, end = self._clauses, int(self._highest.searchsorted(np.uint32(variables), "right"))
        solver = with_room(solver, int(self._sizes[first:end].sum()) + HEADER * (end - first))
        is_small_stage = 4 * (end - first) < first  # For a large one, it is quicker to lay out all watches again.
        _add_clauses(solver, self._literals, self._starts[first:end], is_small_stage)
        activate(solver, self._variables + 1, variables)
        self._clauses, self._variables = end, variables
        return solver if is_small_stage else collect_garbage(solver)


@kernel
def _list_clauses(literals: Array, starts: Array, sizes: Array, highest: Array) -> None:
    clause, start, top = 0, 0, 0
    for position in range(len(literals)):
        top = max(top, abs(literals[position]))
        if not literals[position]:
            starts[clause], sizes[clause], highest[clause] = start, position - start, top
            clause, start, top = clause + 1, position + 1, 0


@kernel
def _add_clauses(solver: Solver, literals: Array, starts: Array, attaches: bool) -> None:
    """Without repeated and false literals, and without tautologies and satisfied clauses."""
    marks = solver.marks
    for start in starts:
        position, size, is_satisfied = np.int64(start), 0, False
        while literals[position]:
            variable, sign = abs(literals[position]), int(literals[position] < 0)
            value = solver.values[2 * variable + sign]
            is_satisfied |= value > 0 or marks[variable] == 2 - sign
            if not value and not marks[variable]:
                marks[variable], solver.learned[size] = 1 + sign, 2 * variable + sign
                size += 1
            position += 1
        for literal in solver.learned[:size]:
            marks[literal >> 1] = 0
        clause = 0 if is_satisfied else store_at_root(solver, size, ORIGINAL, 0)
        if clause and attaches:
            attach(solver, clause)
