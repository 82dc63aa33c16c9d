"""VSIDS with phase saving: a binary heap of the variables, by a score that conflicts raise and time lets decay."""

from satfolio_server.jit.kernels import helper, kernel
from satfolio_server.solvers.minicdcl.state import Solver, uint32

_HIGHEST_SCORE = 1e150


@helper
def _sift_up(solver: Solver, variable: int, start: int) -> None:
    heap, score, place = solver.heap, solver.scores[variable], uint32(start)
    while place > 1 and solver.scores[heap[place >> 1]] < score:
        heap[place] = heap[place >> 1]
        solver.heap_places[heap[place]] = place
        place = uint32(place >> 1)
    heap[place], solver.heap_places[variable] = variable, place


@helper
def _pop(solver: Solver) -> None:
    heap, scores, scalars = solver.heap, solver.scores, solver.scalars[0]
    last, top, place = heap[scalars.heap_size], heap[1], uint32(1)
    scalars.heap_size -= 1
    size, score = scalars.heap_size, scores[last]
    while 2 * place <= size:
        child = uint32(2 * place + (scores[heap[2 * place + 1]] > scores[heap[2 * place]]))
        if scores[heap[child]] <= score:
            break
        heap[place] = heap[child]
        solver.heap_places[heap[place]] = place
        place = child
    heap[place], solver.heap_places[last] = last, place
    solver.heap_places[top] = 0


@helper
def _enqueue(solver: Solver, variable: int) -> None:
    if not solver.heap_places[variable]:
        solver.scalars[0].heap_size += 1
        _sift_up(solver, variable, solver.scalars[0].heap_size)


@kernel
def activate(solver: Solver, first: int, last: int) -> None:
    """Let the search decide on these variables."""
    for variable in range(first, last + 1):
        _enqueue(solver, variable)


@helper
def bump(solver: Solver, variable: int) -> None:
    solver.scores[variable] += solver.scalars[0].increment
    if solver.heap_places[variable]:
        _sift_up(solver, variable, solver.heap_places[variable])


@helper
def decay_scores(solver: Solver, factor: float) -> None:
    scalars = solver.scalars[0]
    scalars.increment /= factor
    if scalars.increment > _HIGHEST_SCORE:
        for variable in range(len(solver.scores)):
            solver.scores[variable] /= scalars.increment
        scalars.increment = 1


@helper
def best_variable(solver: Solver) -> int:
    """The unassigned one with the highest score, or 0."""
    while solver.scalars[0].heap_size:
        if not solver.values[2 * solver.heap[1]]:
            return solver.heap[1] + 0  # type: ignore[no-any-return]
        _pop(solver)
    return 0


@helper
def backtrack(solver: Solver, level: int, saves_phases: bool) -> None:
    scalars = solver.scalars[0]
    if level < scalars.level:
        start = solver.levels[level + 1].start
        for literal in solver.trail[start : scalars.assigned]:
            solver.values[literal] = solver.values[literal ^ 1] = 0
            if saves_phases:
                solver.phases[literal >> 1] = literal & 1
            _enqueue(solver, literal >> 1)
        scalars.assigned = scalars.propagated = start
        scalars.level = level
