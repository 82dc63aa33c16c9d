"""Conflict analysis: resolves a conflict back to its first unique implication point (UIP)."""

from satfolio_server.jit.kernels import Array, helper, view
from satfolio_server.solvers.minicdcl.state import (
    FLAGS,
    GLUE,
    SIZE,
    USES,
    Solver,
    header,
    int64,
    literals_of,
    set_header,
    uint32,
    uint64,
)

SEEN = 1
"""The lowest bit of a variable's mark."""
CORE_GLUE, MIDDLE_GLUE = 2, 6
"""Clauses up to the first are kept for good, and those up to the second for longer than the rest."""


@view
def reason_of(solver: Solver, variable: int) -> Array:
    """The literals of the clause that implied it, perhaps without its own. They are valid until the next call."""
    reason = solver.variables[variable].reason
    start, size = uint32(reason >> 1), uint32(1)
    if reason & 1:
        solver.arena[0], start = start, uint32(0)
    else:
        size = header(solver, start, SIZE)
    return solver.arena[start : start + size]


@helper
def mark(solver: Solver, variable: int, bit: int) -> None:
    solver.marked[solver.scalars[0].marked] = variable
    solver.scalars[0].marked += not solver.marks[variable]
    solver.marks[variable] |= bit


@helper
def clear_marks(solver: Solver) -> None:
    for variable in solver.marked[: solver.scalars[0].marked]:
        solver.marks[variable] = 0
    solver.scalars[0].marked = 0


@helper
def stamp_levels(solver: Solver, literals: Array) -> int:
    """Returns their glue: the number of different decision levels."""
    solver.scalars[0].stamp += 1
    stamp, glue = solver.scalars[0].stamp, 0
    for literal in literals:
        level = solver.levels[solver.variables[literal >> 1].level]
        glue += level.stamp != stamp
        level.stamp = stamp
    return glue


@helper
def mark_used(solver: Solver, clause: int) -> None:
    uses = 2 if header(solver, clause, GLUE) <= MIDDLE_GLUE else 1
    set_header(solver, clause, FLAGS, header(solver, clause, FLAGS) & ~USES | uses)


@helper
def _update_glue(solver: Solver, clause: int) -> None:
    glue = header(solver, clause, GLUE)
    if glue > CORE_GLUE:
        set_header(solver, clause, GLUE, min(int64(glue), stamp_levels(solver, literals_of(solver, clause))))
        mark_used(solver, clause)


@helper
def first_uip(solver: Solver, conflict: int) -> int:
    """Writes the clause to `learned`, its asserting literal first, and returns its size. It marks all that it meets."""
    scalars = solver.scalars[0]
    size, unresolved, place = 1, 0, int64(scalars.assigned)
    _update_glue(solver, conflict)
    literals = literals_of(solver, conflict)
    while True:
        for literal in literals:
            level = solver.variables[literal >> 1].level
            if not solver.marks[literal >> 1] and level:
                mark(solver, literal >> 1, SEEN)
                if level == scalars.level:
                    unresolved += 1
                else:
                    solver.learned[size] = literal
                    size += 1
        place -= 1
        while not solver.marks[solver.trail[uint64(place)] >> 1]:
            place -= 1
        pivot, unresolved = solver.trail[uint64(place)], unresolved - 1
        if not unresolved:
            solver.learned[0] = pivot ^ 1
            return size
        if not solver.variables[pivot >> 1].reason & 1:
            _update_glue(solver, solver.variables[pivot >> 1].reason >> 1)
        literals = reason_of(solver, pivot >> 1)


@helper
def _mark_all(solver: Solver, literals: Array) -> None:
    for literal in literals:
        if solver.variables[literal >> 1].level:
            mark(solver, literal >> 1, SEEN)


@helper
def append_decisions_behind(solver: Solver, literals: Array, size: int) -> int:
    """Append to `learned` the negations of the decisions that the literals' values rest on. Returns its new size."""
    _mark_all(solver, literals)
    visited = 0
    while visited < solver.scalars[0].marked:
        variable = solver.marked[visited]
        visited += 1
        if solver.variables[variable].reason:
            _mark_all(solver, reason_of(solver, variable))
        else:
            solver.learned[size] = 2 * variable + (solver.values[2 * variable] > 0)
            size += 1
    clear_marks(solver)
    return size
