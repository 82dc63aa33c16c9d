"""Adds clauses to the arena, deletes learned ones, and lays out the watches. All but `store` work at level 0.

Kernels cannot allocate, so the search returns when it is out of room, and the arrays are replaced here.
"""

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.formats import ADD, DELETE
from satfolio_server.solvers.minicdcl.analysis import CORE_GLUE
from satfolio_server.solvers.minicdcl.proof import log_clause
from satfolio_server.solvers.minicdcl.propagation import assign, attach
from satfolio_server.solvers.minicdcl.state import (
    FIRST_CLAUSE,
    FLAGS,
    GARBAGE,
    GLUE,
    HEADER,
    ORIGINAL,
    SEARCHED,
    SIZE,
    USES,
    Solver,
    header,
    int64,
    literals_of,
    set_header,
)

_DELETED_SHARE = 0.75
_SPARE_WORDS = 1 << 15


@helper
def store(solver: Solver, size: int, glue: int, flags: int) -> int:
    """Copy the clause in `learned` to the arena's end. Returns its reference."""
    clause = int64(solver.scalars[0].arena_end)
    for position in range(size):
        solver.arena[clause + position] = solver.learned[position]
    set_header(solver, clause, SIZE, size)
    set_header(solver, clause, SEARCHED, 2)
    set_header(solver, clause, GLUE, glue)
    set_header(solver, clause, FLAGS, flags)
    solver.scalars[0].arena_end += size + HEADER
    return clause


@helper
def store_at_root(solver: Solver, size: int, glue: int, flags: int) -> int:
    """Returns 0 for a unit or empty clause, which takes effect instead. No literal may be assigned."""
    if size > 1:
        return store(solver, size, glue, flags)
    if size:
        assign(solver, solver.learned[0], 0)
    else:
        solver.scalars[0].is_refuted = True
    return 0


@helper
def has_room(solver: Solver) -> bool:
    """For one more clause of any size."""
    scalars = solver.scalars[0]
    return scalars.arena_end + len(solver.learned) + HEADER <= len(solver.arena) and not scalars.lacks_watches


@helper
def following(solver: Solver, clause: int) -> int:
    return int64(clause) + header(solver, clause, SIZE) + HEADER


@kernel
def _list_unused(solver: Solver, unused: Array) -> int:
    """Each as its glue, size and reference in one number. The others come one reduction nearer to being listed."""
    clause, count = FIRST_CLAUSE, 0
    while clause < solver.scalars[0].arena_end:
        glue, flags = int64(header(solver, clause, GLUE)), header(solver, clause, FLAGS)
        if flags & USES:
            set_header(solver, clause, FLAGS, flags - 1)
        elif glue > CORE_GLUE:
            unused[count] = min(glue, 2**14) << 48 | min(int64(header(solver, clause, SIZE)), 2**15) << 32 | clause
            count += 1
        clause = following(solver, clause)
    return count


def mark_useless(solver: Solver) -> None:
    """Mark most of the learned clauses that were not used lately as garbage, the highest glue first."""
    unused = np.empty(len(solver.arena) // (HEADER + 2), np.int64)
    unused = np.sort(unused[: _list_unused(solver, unused)])
    solver.arena[(unused[round((1 - _DELETED_SHARE) * len(unused)) :] & 0xFFFFFFFF) + FLAGS] |= GARBAGE


@kernel
def _compact(solver: Solver) -> int:
    """Drop garbage, satisfied clauses and false literals. Returns the number of clauses."""
    scalars, count = solver.scalars[0], 0
    clause, end = FIRST_CLAUSE, scalars.arena_end
    scalars.arena_end, scalars.propagated = FIRST_CLAUSE, scalars.assigned
    while clause < end:
        literals, glue, flags = literals_of(solver, clause), header(solver, clause, GLUE), header(solver, clause, FLAGS)
        clause, size, is_satisfied = following(solver, clause), 0, False
        for literal in literals:
            solver.learned[size] = literal
            size += solver.values[literal] == 0
            is_satisfied |= solver.values[literal] > 0
        if is_satisfied:  # The proof keeps it, as it may be the reason for a unit.
            continue
        if glue != ORIGINAL and (flags & GARBAGE or size < len(literals)):
            if not flags & GARBAGE:
                log_clause(solver, ADD, solver.learned[:size])
            log_clause(solver, DELETE, literals)
        if not flags & GARBAGE:
            count += store_at_root(solver, size, glue, flags) != 0
    return count


@kernel
def _attach_all(solver: Solver) -> None:
    """Binary clauses go first in each list, as they are the cheapest to propagate and the best reasons."""
    scalars = solver.scalars[0]
    for literal in range(len(solver.lists)):
        solver.lists[literal].limit = 0
    clause = FIRST_CLAUSE
    while clause < scalars.arena_end:
        for side in range(2):
            solver.lists[solver.arena[clause + side]].limit += 1
        clause = following(solver, clause)
    scalars.watches_end, scalars.lacks_watches = 0, False
    for literal in range(len(solver.lists)):
        own = solver.lists[literal]
        own.start = own.end = scalars.watches_end
        own.limit = scalars.watches_end = own.start + own.limit + (own.limit + 1 >> 1)
    for wants_binary in (True, False):
        clause = FIRST_CLAUSE
        while clause < scalars.arena_end:
            if (header(solver, clause, SIZE) == 2) == wants_binary:
                attach(solver, clause)
            clause = following(solver, clause)


def collect_garbage(solver: Solver) -> Solver:
    """Compact the arena and lay out all watches again, with room for both to grow."""
    needed = 5 * _compact(solver) + 3 * len(solver.lists) + _SPARE_WORDS
    if needed > len(solver.watches):
        solver = solver._replace(watches=np.empty(needed + needed // 4, np.int64))
    _attach_all(solver)
    return with_room(solver, int(solver.scalars[0]["arena_end"]) // 8)


def with_room(solver: Solver, words: int) -> Solver:
    end = int(solver.scalars[0]["arena_end"])
    if (needed := end + words + len(solver.learned) + _SPARE_WORDS) <= len(solver.arena):
        return solver
    if needed >= 2**30:  # References and positions of watches have to fit in 32 bits.
        raise MemoryError("the clauses do not fit in the arena")
    arena = np.empty(needed + needed // 2, np.uint32)
    arena[:end] = solver.arena[:end]
    return solver._replace(arena=arena)
