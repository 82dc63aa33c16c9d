"""Runs a solver in the test's own process, which is quick enough for thousands of formulas."""

from pysat.solvers import Cadical195
from satfolio_server.solvers.catalog import EMBEDDED

from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.definitions import Solve, Verdict
from tests.support.formulas import dimacs, satisfies, stored, units

SOLVERS = {solver.name: solver for solver in EMBEDDED}


def assignment_in(bitmap, variables):
    return [v if bitmap[(v - 1) // 8] >> (v - 1) % 8 & 1 else -v for v in variables]


def assert_satisfied(clauses, bitmap):
    assert satisfies(clauses, assignment_in(bitmap, {abs(literal) for clause in clauses for literal in clause}))


def is_satisfiable(clauses):
    """By python-sat's own route to another release of CaDiCaL."""
    numbers = {}
    with Cadical195() as solver:
        for clause in clauses:
            solver.add_clause([numbers.setdefault(abs(v), len(numbers) + 1) * (1 if v > 0 else -1) for v in clause])
        return solver.solve()


def assert_is_core(clauses, assumptions, core):
    assert len(set(core)) == len(core) and set(core) <= set(assumptions)
    assert not is_satisfiable(clauses + units(core))


def answer_of(solver, clauses, assumptions=(), core=False):
    """An assignment is checked here once more, by the plain reference."""
    with (
        stored(dimacs(clauses), assumptions=assumptions) as (file, shape),
        (context := TaskContext([file], 2**30)).cleanup,
    ):
        answer = Solve(solver, shape, core).run(context)
    if answer.verdict is Verdict.SAT:
        assert_satisfied([*clauses, *units(assumptions)], answer.bitmap)
    return answer


def verdict_of(solver, clauses):
    return answer_of(solver, clauses).verdict


def kissat_says(clauses):
    return verdict_of(SOLVERS["kissat"], clauses)
