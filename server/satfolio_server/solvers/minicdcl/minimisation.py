"""Shortens a learned clause in two ways, neither of which changes its glue.

Recursive minimisation drops the literals that the others imply (Sörensson and Biere, 2009). Shrinking then replaces all
that are left on one decision level by that level's own UIP, if that brings in no new literal (Fleury and Biere, 2021).
Throughout, a variable is marked as seen if making the clause false implies its present value.
"""

from satfolio_server.jit.kernels import helper
from satfolio_server.solvers.minicdcl.analysis import SEEN, mark, reason_of, stamp_levels
from satfolio_server.solvers.minicdcl.state import Solver, int64, uint32, uint64

_NOT_IMPLIED, _TO_RESOLVE = 2, 4
_TRAIL_A_LITERAL = 200
"""Shrinking looks at so many places of the trail for each literal that it could replace."""


@helper
def _is_implied(solver: Solver, root: int) -> bool:
    """Whether the clause's other literals imply this variable's. Outcomes on the way are kept in the marks."""
    marks, stack, stamp = solver.marks, solver.stack, solver.scalars[0].stamp
    variable, position, depth = uint32(root), 0, 0
    while True:
        literals = reason_of(solver, variable)
        while position < len(literals):
            cause = uint32(literals[uint64(position)] >> 1)
            position, own = position + 1, solver.variables[cause]
            if cause == variable or marks[cause] & SEEN or not own.level:
                continue
            stack[depth], stack[depth + 1] = variable, position
            depth += 2
            if marks[cause] & _NOT_IMPLIED or not own.reason or solver.levels[own.level].stamp != stamp:
                for place in range(2, depth, 2):
                    mark(solver, stack[place], _NOT_IMPLIED)
                return False
            variable, position = cause, 0
            break
        else:
            if not depth:
                return True
            mark(solver, variable, SEEN)
            depth -= 2
            variable, position = stack[depth], int64(stack[depth + 1])


@helper
def _drop_implied(solver: Solver, size: int) -> int:
    """The literals that remain are marked for shrinking, and counted by level."""
    kept = 1
    for literal in solver.learned[1:size]:
        variable = solver.variables[literal >> 1]
        if not (variable.reason and _is_implied(solver, literal >> 1)):
            level = solver.levels[variable.level]
            level.count, level.last = level.count + 1, max(level.last, variable.place)
            solver.marks[literal >> 1] |= _TO_RESOLVE
            solver.learned[kept] = literal
            kept += 1
    return kept


@helper
def _level_uip(solver: Solver, number: int) -> int:
    """The literal that can stand for all of the clause's on this level, or 0."""
    level = solver.levels[number]
    unresolved, last = int64(level.count), int64(level.last)
    for place in range(last, max(last - _TRAIL_A_LITERAL * unresolved, int64(level.start) - 1), -1):
        pivot = solver.trail[uint64(place)]
        if solver.marks[pivot >> 1] & _TO_RESOLVE:
            unresolved -= 1
            if not unresolved:
                return pivot ^ 1  # type: ignore[no-any-return]
            for literal in reason_of(solver, pivot >> 1):
                cause, marks = solver.variables[literal >> 1], solver.marks[literal >> 1]
                if cause.level == number:
                    unresolved += not marks & _TO_RESOLVE
                    mark(solver, literal >> 1, _TO_RESOLVE)
                elif cause.level and not marks & SEEN:
                    return 0
    return 0


@helper
def minimise(solver: Solver, size: int) -> tuple[int, int]:
    """Returns the new size and the glue. The second literal is then one of the level to jump back to."""
    learned, kept = solver.learned, 1
    glue = stamp_levels(solver, learned[:size])
    for literal in learned[1 : _drop_implied(solver, size)]:
        number = solver.variables[literal >> 1].level
        level = solver.levels[number]
        if level.count:  # The level's first literal.
            level.uip = _level_uip(solver, number)
            level.count = level.last = 0
        elif level.uip:
            continue
        learned[kept] = level.uip if level.uip else literal
        if number > solver.variables[learned[1] >> 1].level:
            learned[kept], learned[1] = learned[1], learned[kept]
        kept += 1
    return kept, glue
