"""Unit propagation with two watched literals, blocking literals, and binary clauses that live in their watches."""

from satfolio_server.jit.kernels import helper
from satfolio_server.jit.prefetch import prefetch
from satfolio_server.solvers.minicdcl.state import (
    BINARY_CONFLICT,
    SEARCHED,
    SIZE,
    Solver,
    header,
    int64,
    set_header,
    uint32,
    uint64,
)

_LOW_HALF = 0xFFFFFFFF


@helper
def assign(solver: Solver, literal: int, reason: int) -> None:
    scalars, variable = solver.scalars[0], solver.variables[literal >> 1]
    solver.values[literal], solver.values[literal ^ 1] = 1, -1
    variable.level, variable.reason, variable.place = scalars.level, reason, scalars.assigned
    prefetch(solver.watches, solver.lists[literal ^ 1].start)
    solver.trail[scalars.assigned] = literal
    scalars.assigned += 1


@helper
def open_level(solver: Solver) -> None:
    scalars = solver.scalars[0]
    scalars.level += 1
    solver.levels[scalars.level].start = scalars.assigned


@helper
def decide(solver: Solver, literal: int) -> None:
    open_level(solver)
    assign(solver, literal, 0)


@helper
def _watch(solver: Solver, literal: int, blocker: int, clause: int) -> None:
    """A full list moves to the end of the array. If that is full too, all watches have to be laid out again."""
    own, scalars = solver.lists[literal], solver.scalars[0]
    if own.end == own.limit:
        size, start = uint32(own.end - own.start), scalars.watches_end
        if start + 2 * size + 2 > len(solver.watches):
            scalars.lacks_watches = True
            return
        for position in range(size):
            solver.watches[start + position] = solver.watches[own.start + position]
        own.start, own.end, own.limit = start, start + size, start + 2 * size + 2
        scalars.watches_end = own.limit
    solver.watches[own.end] = int64(clause) << 32 | blocker
    own.end += 1


@helper
def attach(solver: Solver, clause: int) -> None:
    for side in range(2):
        reference = clause if header(solver, clause, SIZE) > 2 else 0
        _watch(solver, solver.arena[clause + side], solver.arena[clause + 1 - side], reference)


@helper
def _replacement(solver: Solver, clause: int) -> int:
    """Where an unwatched literal is not false, or 0. The search goes on from where it last stopped (Gent, 2013)."""
    middle = clause + int64(header(solver, clause, SEARCHED))
    for position in range(middle, clause + int64(header(solver, clause, SIZE))):
        if solver.values[solver.arena[uint32(position)]] >= 0:
            return position
    for position in range(clause + 2, middle):
        if solver.values[solver.arena[uint32(position)]] >= 0:
            return position
    return 0


@helper
def _visit_watches(solver: Solver, false: int) -> int:
    arena, values, watches, own = solver.arena, solver.values, solver.watches, solver.lists[false]
    read, kept, end, conflict = int64(own.start), int64(own.start), int64(own.end), 0
    while read < end:
        watch = watches[uint64(read)]
        watches[uint64(kept)] = watch
        read, kept = read + 1, kept + 1
        blocker, clause = watch & _LOW_HALF, watch >> 32 & _LOW_HALF
        if values[blocker] > 0:
            continue
        if not clause:
            if values[blocker]:
                arena[BINARY_CONFLICT], arena[BINARY_CONFLICT + 1], conflict = false, blocker, BINARY_CONFLICT
                break
            assign(solver, blocker, 2 * false + 1)
            continue
        other = int64(arena[clause] ^ arena[clause + 1]) ^ false
        if values[other] > 0:
            watches[uint64(kept - 1)] = clause << 32 | other
            continue
        position = uint32(_replacement(solver, clause))
        if position:
            set_header(solver, clause, SEARCHED, position - clause)
            literal = arena[position]
            if values[literal] > 0:
                watches[uint64(kept - 1)] = clause << 32 | literal
            else:
                arena[clause], arena[clause + 1], arena[position] = other, literal, false
                _watch(solver, literal, other, clause)
                kept -= 1
        elif values[other]:
            conflict = clause
            break
        else:
            assign(solver, other, 2 * clause)
    for unread in range(read, end):
        watches[uint64(kept)] = watches[uint64(unread)]
        kept += 1
    own.end = kept
    return conflict


@helper
def propagate(solver: Solver) -> int:
    """Returns a falsified clause, or 0."""
    scalars, conflict = solver.scalars[0], 0
    head = int64(scalars.propagated)
    while head < scalars.assigned and not conflict:
        conflict = _visit_watches(solver, solver.trail[uint64(head)] ^ 1)
        head += 1
    scalars.ticks += head - scalars.propagated
    scalars.propagated = head
    return conflict
