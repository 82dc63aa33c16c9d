"""Runs a solver in the test's own process, which is quick enough for thousands of formulas."""

from satfolio_client import Result, Status
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers.catalog import EMBEDDED
from satfolio_server.tasks.orders import Solve, Verdict
from tests.support.formulas import dimacs, satisfies, stored

SOLVERS = {solver.name: solver for solver in EMBEDDED}


def verdict_of(solver, clauses):
    """An assignment is checked here once more, by the plain reference."""
    with stored(dimacs(clauses)) as (file, shape), (bench := Workbench([file], 2**30)).cleanup:
        answer = Solve(solver, shape).run(bench)
    if answer.verdict is Verdict.SAT:
        assert satisfies(
            clauses, Result(Status.SAT, variables=shape.declared_variables, bitmap=answer.bitmap).assignment
        )
    return answer.verdict


def kissat_says(clauses):
    return verdict_of(SOLVERS["kissat"], clauses)
