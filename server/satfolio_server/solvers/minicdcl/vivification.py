"""Shortens the best learned clauses by unit propagation (Luo, Li, Xiao, Manyà and Lü, 2017).

A clause's literals are made false one after another. Once that leads to a conflict, or makes another of them true, the
decisions that it rests on are a clause too, and often a shorter one.
"""

from satfolio_server.jit.kernels import helper, kernel
from satfolio_server.proofs.formats import ADD
from satfolio_server.solvers.minicdcl.analysis import MIDDLE_GLUE, append_decisions_behind
from satfolio_server.solvers.minicdcl.database import following, has_room, store_at_root
from satfolio_server.solvers.minicdcl.decisions import backtrack
from satfolio_server.solvers.minicdcl.proof import log_clause
from satfolio_server.solvers.minicdcl.propagation import attach, decide, propagate
from satfolio_server.solvers.minicdcl.state import (
    FIRST_CLAUSE,
    FLAGS,
    GARBAGE,
    GLUE,
    ORIGINAL,
    SIZE,
    VIVIFIED,
    Solver,
    header,
    int64,
    literals_of,
    set_header,
)


@helper
def _shortened(solver: Solver, clause: int) -> int:
    """Writes an implied subset of the clause to `learned`, and returns its size. The clause is not satisfied."""
    size = header(solver, clause, SIZE)
    literals, culprits, count = solver.stack[:size], solver.stack[:size], 0
    for position in range(size):  # Highest score first, in a copy: propagation reorders the clause itself.
        literal, place = solver.arena[clause + position], position + 0
        while place and solver.scores[literals[place - 1] >> 1] < solver.scores[literal >> 1]:
            literals[place] = literals[place - 1]
            place -= 1
        literals[place] = literal
    for position in range(size):
        literal = literals[position]
        if solver.values[literal] > 0:
            solver.learned[0], culprits, count = literal, literals[position : position + 1], 1
            break
        if not solver.values[literal]:
            decide(solver, literal ^ 1)
            conflict = propagate(solver)
            if conflict:
                culprits = literals_of(solver, conflict)
                break
    return append_decisions_behind(solver, culprits, count)


@helper
def _is_satisfied(solver: Solver, clause: int) -> bool:
    for literal in literals_of(solver, clause):  # noqa: SIM110
        if solver.values[literal] > 0:
            return True
    return False


@kernel
def vivify(solver: Solver, ticks: int) -> None:
    """Each clause has one try. It stops after so many propagations."""
    scalars = solver.scalars[0]
    clause, end, limit = FIRST_CLAUSE, scalars.arena_end, scalars.ticks + ticks
    while clause < end and scalars.ticks < limit and has_room(solver) and not scalars.is_refuted:
        glue, flags = header(solver, clause, GLUE), header(solver, clause, FLAGS)
        if ORIGINAL < glue <= MIDDLE_GLUE and not flags & (VIVIFIED | GARBAGE):
            if propagate(solver):
                scalars.is_refuted = True
            elif not _is_satisfied(solver, clause):
                size = _shortened(solver, clause)
                backtrack(solver, 0, False)
                set_header(solver, clause, FLAGS, flags | VIVIFIED)
                if size < header(solver, clause, SIZE):
                    set_header(solver, clause, FLAGS, GARBAGE)
                    log_clause(solver, ADD, solver.learned[:size])
                    shorter = store_at_root(solver, size, min(int64(glue), size), flags | VIVIFIED)
                    if shorter:
                        attach(solver, shorter)
        clause = following(solver, clause)
