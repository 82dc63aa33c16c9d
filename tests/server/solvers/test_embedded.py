from random import Random

import pytest

from satfolio_client import End, Reason, Status
from tests.support.formulas import brute_force, hard_formula, messy_formula, satisfies
from tests.support.solving import MEMBERS

FAILURES = (End.CRASHED, End.OUT_OF_MEMORY, End.WRONG_ASSIGNMENT)
EACH_SOLVER = pytest.mark.parametrize("solver", MEMBERS.values(), ids=lambda solver: solver.name)


@pytest.fixture(scope="module")
def judged():
    random = Random(3)
    formulas = [[], [[]], [[1], []], [[1], [-1]], [[2, -2]], *(messy_formula(random) for _ in range(200))]
    return [(clauses, brute_force(clauses)) for clauses in formulas]


@EACH_SOLVER
def test_agrees_with_brute_force(client, solver, judged):
    assert 50 < sum(satisfiable for _, satisfiable in judged) < 150
    for number, (clauses, satisfiable) in enumerate(judged):
        if solver.always_answers or (satisfiable and solver.declared.finds_only == "sat" and solver.name != "descent"):
            result = client.solve(clauses, timeout=20, solver=solver.name)
            assert result.status is (Status.SAT if satisfiable else Status.UNSAT), clauses
            assert not satisfiable or satisfies(clauses, result.assignment)
        elif number < 40 or solver.declared.finds_only != "sat":
            result = client.solve(clauses, timeout=0.05, solver=solver.name)
            assert result.status is not (Status.UNSAT if satisfiable else Status.SAT), clauses
        else:
            continue
        # An incomplete solver may give up or run out of time, but a crash would end in UNKNOWN too.
        assert not [step for step in result.trace if step.end in FAILURES], clauses


@pytest.mark.parametrize("solver", ["kissat", "cadical", "glucose", "cryptominisat", "lookahead", "probsat"])
def test_is_stopped_at_the_deadline(client, solver):
    result = client.solve(hard_formula(), timeout=0.2, solver=solver)
    assert (result.status, result.reason, result.assignment) == (Status.UNKNOWN, Reason.TIMEOUT, None)
    assert not [step for step in result.trace if step.end in FAILURES]


@pytest.mark.parametrize("solver", ["kissat", "cadical", "glucose", "cryptominisat"])
def test_running_out_of_memory_is_told_from_a_crash(client, solver):
    wide = b" ".join(b"%d %d 0" % (v, v + 1) for v in range(1, 4_000_000, 2))
    result = client.solve(wide, timeout=60, solver=solver)
    assert (result.reason, result.trace[-1].end) == (Reason.OUT_OF_MEMORY, End.OUT_OF_MEMORY), result.trace[-1]
