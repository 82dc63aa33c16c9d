"""The CDCL loop. It restarts when recent clauses have a higher glue than usual, as Glucose does."""

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.formats import ADD
from satfolio_server.solvers.minicdcl.analysis import append_decisions_behind, clear_marks, first_uip, mark_used
from satfolio_server.solvers.minicdcl.database import has_room, store
from satfolio_server.solvers.minicdcl.decisions import backtrack, best_variable, bump, decay_scores
from satfolio_server.solvers.minicdcl.minimisation import minimise
from satfolio_server.solvers.minicdcl.proof import log_clause
from satfolio_server.solvers.minicdcl.propagation import assign, attach, decide, open_level, propagate
from satfolio_server.solvers.minicdcl.state import Solver

INTERRUPTED, SATISFIED, FALSIFIED = range(3)
_RECENT_CONFLICTS, _USUAL_CONFLICTS = 33, 10_000
"""The windows of the two moving averages of glue."""
_RESTART_MARGIN = 1.15


@helper
def _learn(solver: Solver, conflict: int) -> None:
    scalars = solver.scalars[0]
    size = first_uip(solver, conflict)
    for variable in solver.marked[: scalars.marked]:
        bump(solver, variable)
    size, glue = minimise(solver, size)
    clear_marks(solver)
    log_clause(solver, ADD, solver.learned[:size])
    scalars.conflicts += 1
    scalars.recent_glue += (glue - scalars.recent_glue) / min(scalars.conflicts, _RECENT_CONFLICTS)
    scalars.usual_glue += (glue - scalars.usual_glue) / min(scalars.conflicts, _USUAL_CONFLICTS)
    backtrack(solver, solver.variables[solver.learned[1] >> 1].level if size > 1 else 0, True)
    clause = 0
    if size > 1:
        clause = store(solver, size, glue, 0)
        mark_used(solver, clause)
        attach(solver, clause)
    assign(solver, solver.learned[0], 2 * clause)


@helper
def _restart(solver: Solver, level: int, variable: int) -> None:
    """Keep the decisions that would be made again before this variable (van der Tak, Ramos and Heule, 2011)."""
    scalars = solver.scalars[0]
    while level < scalars.level:
        if solver.scores[solver.trail[solver.levels[level + 1].start] >> 1] < solver.scores[variable]:
            break
        level += 1
    backtrack(solver, level, True)
    scalars.restarted_at = scalars.conflicts


@helper
def _assume_next(solver: Solver, assumptions: Array) -> bool:
    """Each assumption gets a decision level. If it is false, those that are to blame go to `learned`, negated."""
    level = solver.scalars[0].level
    assumption = assumptions[level]
    if solver.values[assumption] < 0:
        solver.learned[0] = assumption ^ 1
        solver.scalars[0].blamed = append_decisions_behind(solver, assumptions[level : level + 1], 1)
        return False
    open_level(solver)
    if not solver.values[assumption]:
        assign(solver, assumption, 0)
    return True


@kernel
def search(solver: Solver, assumptions: Array, conflicts: int, decay: float, restartint: int) -> int:
    """Until so many conflicts in all, or until the arena or the watches are full.

    It returns at level 0. After SATISFIED, the other levels' values are left as the phases.
    """
    scalars = solver.scalars[0]
    status = INTERRUPTED
    while status == INTERRUPTED and not scalars.is_refuted:
        conflict = propagate(solver)
        if not has_room(solver):
            break
        if conflict and scalars.level:
            _learn(solver, conflict)
            decay_scores(solver, decay)
        elif conflict:
            scalars.is_refuted = True
        elif scalars.conflicts >= conflicts:
            break
        elif scalars.level < len(assumptions):
            status = INTERRUPTED if _assume_next(solver, assumptions) else FALSIFIED
        else:
            variable, may_restart = best_variable(solver), scalars.conflicts >= scalars.restarted_at + restartint
            if not variable:
                status = SATISFIED
            elif may_restart and scalars.recent_glue > _RESTART_MARGIN * scalars.usual_glue:
                _restart(solver, len(assumptions), variable)
            else:
                decide(solver, 2 * variable + solver.phases[variable])
    backtrack(solver, 0, True)
    return FALSIFIED if scalars.is_refuted else status
