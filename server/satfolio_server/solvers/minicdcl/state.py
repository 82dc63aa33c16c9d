"""The solver's arrays. A literal's code is twice its variable, plus 1 if it is negated.

All clauses lie in one arena, and a clause's reference is the position of its first literal, after a header. A watch is
one word: a reference in the high half, or 0 for a binary clause, and a blocking literal in the low half. A reason is
twice a reference or, for a binary clause, twice its other literal plus 1.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from satfolio_server.jit.kernels import Array, helper, view

# Casts. numba tests a signed index for being negative, and makes a float of a signed and an unsigned 64-bit number.
int64 = cast(Callable[[Any], int], np.int64)
uint32 = cast(Callable[[Any], int], np.uint32)
uint64 = cast(Callable[[Any], int], np.uint64)

# The header's words, counted back from the reference.
SIZE, SEARCHED, GLUE, FLAGS = -1, -2, -3, -4
HEADER = 4
ORIGINAL = 0
"""The glue of a clause that was not learned."""
USES, VIVIFIED, GARBAGE = 3, 4, 8
"""The flags. The lowest two bits count down the reductions that the clause survives without being used."""
BINARY_CONFLICT = HEADER
"""Where a falsified binary clause is written out. The arena's first word does the same for a binary reason."""
FIRST_CLAUSE = BINARY_CONFLICT + 2 + HEADER


def _record(**names: str) -> np.dtype:
    """Each keyword is one of numpy's types, and its value names the fields that have it."""
    return np.dtype([(name, kind) for kind, group in names.items() for name in group.split()], align=True)


_WATCH_LIST = _record(uint32="start end limit")
_VARIABLE = _record(uint32="level reason place")
"""`place` is on the trail."""
_LEVEL = _record(int64="stamp", uint32="start count last uip")
"""`start` is its place on the trail. The other fields are scratch space for a clause that is being learned."""
_SCALARS = _record(
    int64="conflicts restarted_at ticks stamp put_byte proof_stream",
    float64="increment recent_glue usual_glue",
    uint32="assigned propagated level marked blamed heap_size arena_end watches_end",
    bool="is_refuted lacks_watches",
)
"""`ticks` counts propagations, and `blamed` the assumptions in a core.
`lacks_watches` says that a watch was dropped for want of room. `put_byte` is the
address of C's `putc`, and `proof_stream` is 0 unless a proof is logged."""


class Solver(NamedTuple):
    scalars: Array
    """One record."""
    arena: Array
    watches: Array
    lists: Array
    """By literal: its stretch of `watches`."""
    values: Array
    """By literal: 1, -1, or 0 if it is unassigned."""
    variables: Array
    trail: Array
    levels: Array
    phases: Array
    """By variable: the sign bit of its last value."""
    scores: Array
    heap: Array
    heap_places: Array
    """By variable. The heap starts at 1, and 0 means that the variable is not in it."""
    marks: Array
    marked: Array
    """The variables whose marks conflict analysis has to clear."""
    learned: Array
    """The clause that is being built."""
    stack: Array


def new_solver(variables: int, tries_true: bool) -> Solver:
    def by_variable(kind: type | np.dtype, times: int = 1) -> Array:
        return np.zeros(times * (variables + 2), kind)

    scalars, arena = np.zeros(1, _SCALARS), np.zeros(FIRST_CLAUSE, np.uint32)
    scalars["arena_end"], scalars["increment"], arena[BINARY_CONFLICT + SIZE] = FIRST_CLAUSE, 1, 2
    return Solver(
        scalars,
        arena,
        watches=np.empty(0, np.int64),
        lists=by_variable(_WATCH_LIST, 2),
        values=by_variable(np.int8, 2),
        variables=by_variable(_VARIABLE),
        trail=by_variable(np.uint32),
        levels=by_variable(_LEVEL),
        phases=by_variable(np.uint8) + (not tries_true),
        scores=by_variable(np.float64),
        heap=by_variable(np.uint32),
        heap_places=by_variable(np.uint32),
        marks=by_variable(np.uint8),
        marked=by_variable(np.uint32),
        learned=by_variable(np.uint32),
        stack=by_variable(np.uint32, 2),
    )


@helper
def header(solver: Solver, clause: int, field: int) -> int:
    return solver.arena[uint32(clause + field)]  # type: ignore[no-any-return]


@helper
def set_header(solver: Solver, clause: int, field: int, value: int) -> None:
    solver.arena[uint32(clause + field)] = value


@view
def literals_of(solver: Solver, clause: int) -> Array:
    return solver.arena[uint32(clause) : uint32(clause) + header(solver, clause, SIZE)]
