"""Unit propagation with two watched literals, which tries the clauses of the core before the others.

Each literal has one watch list for the core and one for the rest. A watch counts only while its clause's state is that
of its list, so a clause is removed, or moved to the core, without searching for its watches.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper
from satfolio_server.proofs.elaboration.history import FIRST, SIZE, STATE, History

# States of a clause.
ABSENT, PRESENT, CORE = range(3)
FALSE, UNASSIGNED, TRUE = -1, 0, 1


class Propagator(NamedTuple):
    arena: Array
    values: Array
    """By code."""
    reasons: Array
    """By variable, as is `places`: the clause that implied it."""
    places: Array
    """Where it is on the trail."""
    trail: Array
    assigned: Array
    """Its one entry is the length of the trail."""
    watches: Array
    """Rows of a clause and a blocker: another of its literals, which spares a visit while it is true."""
    starts: Array
    """By list: its rows of `watches`."""
    ends: Array


def new_propagator(history: History) -> Propagator:
    codes, most = len(history.most_occurrences), history.most_occurrences
    starts = np.append(0, np.cumsum(np.repeat(most + most // 4 + 1, 2), dtype=np.int64))
    reasons, places, trail = (np.zeros(codes // 2, np.uint32) for _ in range(3))
    values, assigned, watches = np.zeros(codes, np.int8), np.zeros(1, np.int64), np.empty((starts[-1], 2), np.uint32)
    return Propagator(history.arena, values, reasons, places, trail, assigned, watches, starts, starts[:-1].copy())


@helper
def assign(units: Propagator, code: int, reason: int) -> None:
    units.values[code], units.values[code ^ 1] = TRUE, FALSE
    units.reasons[code >> 1], units.places[code >> 1] = reason, units.assigned[0]
    units.trail[units.assigned[0]] = code
    units.assigned[0] += 1


@helper
def backtrack(units: Propagator, length: int) -> None:
    for place in range(length, units.assigned[0]):
        units.values[units.trail[place]] = units.values[units.trail[place] ^ 1] = UNASSIGNED
    units.assigned[0] = length


@helper
def _list_of(code: int, state: int) -> int:
    return 2 * code + (state == CORE)


@helper
def _watch(units: Propagator, code: int, state: int, clause: int, blocker: int) -> None:
    watches, own = units.watches, _list_of(code, state)
    end = units.ends[own]
    if end == units.starts[own + 1]:  # Dropping the watches that no longer count always makes room.
        end = units.starts[own]
        for row in range(units.starts[own], units.ends[own]):
            watches[end, 0], watches[end, 1] = watches[row, 0], watches[row, 1]
            end += units.arena[watches[row, 0] + STATE] == state
    watches[end, 0], watches[end, 1] = clause, blocker
    units.ends[own] = end + 1


@helper
def set_state(units: Propagator, clause: int, state: int) -> None:
    """Watches the clause's first two literals, in the lists for that state."""
    units.arena[clause + STATE] = state
    if units.arena[clause + SIZE] > 1:
        for own in range(2):
            _watch(units, units.arena[clause + FIRST + own], state, clause, units.arena[clause + FIRST + 1 - own])


@helper
def attach(units: Propagator, clause: int) -> None:
    """Watches literals that are not false or, failing that, those that backtracking will unassign first."""
    arena, end = units.arena, clause + FIRST + units.arena[clause + SIZE]
    for target in range(clause + FIRST, min(clause + FIRST + 2, end)):
        best = target
        for place in range(target + 1, end):
            if units.values[arena[best]] != FALSE:
                break
            if units.values[arena[place]] != FALSE or units.places[arena[place] >> 1] > units.places[arena[best] >> 1]:
                best = place
        arena[target], arena[best] = arena[best], arena[target]
    set_state(units, clause, PRESENT)


@helper
def _visit(units: Propagator, false: int, state: int, skipped: int) -> tuple[int, int]:
    """Visits a false literal's watches, after the first `skipped`. Outside the core, it pauses at the first unit.

    Returns a conflicting clause or 0, and how many watches to skip when it goes on, or 0 if it is done.
    """
    arena, values, watches, own = units.arena, units.values, units.watches, _list_of(false, state)
    row, end, conflict, is_paused = units.starts[own] + skipped, units.ends[own], 0, False
    while row < end and not (conflict or is_paused):
        if values[watches[np.uint64(row), 1]] == TRUE:
            row += 1
            continue
        clause = watches[np.uint64(row), 0]
        if arena[clause + STATE] == state:
            other = arena[clause + FIRST] ^ arena[clause + FIRST + 1] ^ false
            place, last = clause + FIRST + 2, clause + FIRST + arena[clause + SIZE]
            while values[other] != TRUE and place < last and values[arena[np.uint64(place)]] == FALSE:
                place += 1
            if values[other] == TRUE or place == last:
                watches[np.uint64(row), 1] = other
                row += 1
                if values[other] == FALSE:
                    conflict = clause
                elif values[other] == UNASSIGNED:
                    assign(units, other, clause)
                    is_paused = state != CORE
                continue
            arena[clause + FIRST], arena[clause + FIRST + 1], arena[place] = other, arena[place], false
            _watch(units, arena[clause + FIRST + 1], state, clause, other)
        end -= 1
        watches[np.uint64(row), 0], watches[np.uint64(row), 1] = watches[np.uint64(end), 0], watches[np.uint64(end), 1]
    units.ends[own] = end
    return conflict, row - units.starts[own] if row < end else 0


@helper
def propagate(units: Propagator, start: int) -> int:
    """From this place of the trail on. Returns a conflicting clause, or 0."""
    core_place, place, skipped, conflict = start, start, 0, 0
    while place < units.assigned[0] and not conflict:
        in_core = core_place < units.assigned[0]
        false = units.trail[core_place if in_core else place] ^ 1
        conflict, paused_at = _visit(units, false, CORE if in_core else PRESENT, 0 if in_core else skipped)
        if in_core:
            core_place += 1
        else:
            place, skipped = place + (paused_at == 0), paused_at
    return conflict
