from random import Random

import pytest
from satfolio_server.solvers.catalog import EMBEDDED

from satfolio_server.tasks.definitions import Answer, Verdict
from tests.server.solvers.crafted import pigeonhole
from tests.support.formulas import messy_assumptions, messy_formula, uniform_formula, units
from tests.support.solving import SOLVERS, answer_of, assert_is_core, is_satisfiable

EACH_SOLVER = pytest.mark.parametrize("solver", [s for s in EMBEDDED if s.gives_cores], ids=lambda solver: solver.name)


def assert_right(solver, clauses, assumptions):
    answer = answer_of(solver, clauses, assumptions, core=True)
    assert answer.verdict is (Verdict.SAT if is_satisfiable(clauses + units(assumptions)) else Verdict.UNSAT)
    if answer.verdict is Verdict.UNSAT:
        assert_is_core(clauses, assumptions, answer.core)
    return answer


@EACH_SOLVER
def test_messy_formulas(solver):
    random = Random(1)
    formulas = [messy_formula(random) for _ in range(300)]
    answers = [assert_right(solver, clauses, messy_assumptions(random, clauses)) for clauses in formulas]
    assert {len(answer.core) for answer in answers} >= {0, 1, 2}
    assert any(answer.verdict is Verdict.SAT for answer in answers)


@EACH_SOLVER
def test_formulas_that_need_a_search(solver):
    random = Random(2)
    for _ in range(10):
        assert_right(solver, uniform_formula(random, 130, 520), uniform_formula(random, 130, 1, 5)[0])


@EACH_SOLVER
@pytest.mark.parametrize(
    ("clauses", "assumptions", "core"),
    [
        ([], (5, 9, -5, 5), {5, -5}),
        ([[1, 2]], (70, -70), {70, -70}),
        ([[-10, 20], [-20, -30]], (4, 10, 10, 99, 30), {10, 30}),
        ([[-1000]], (3, 1000), {1000}),
        ([[1], [-1]], (2,), set()),
        ([[1], []], (-1,), set()),
    ],
)
def test_only_failed_assumptions_are_named(solver, clauses, assumptions, core):
    assert set(assert_right(solver, clauses, assumptions).core) == core


@EACH_SOLVER
def test_assumed_variables_outlast_simplification(solver):
    switches = range(1001, 1009)
    clauses = pigeonhole(8, 7)
    switched = [[*clause, -(1001 + (clause[0] - 1) // 7)] if clause[0] > 0 else clause for clause in clauses]
    assert set(answer_of(solver, switched, (2000, *switches), core=True).core) == set(switches)
    assert answer_of(solver, switched, switches[1:], core=True).verdict is Verdict.SAT


def test_other_members_take_assumptions_as_units():
    for name in ("kissat", "lookahead", "symmetry", "probsat"):
        assert answer_of(SOLVERS[name], [[1, 2]], (-1, -2), core=True) == Answer(Verdict.UNSAT)
    assert answer_of(SOLVERS["cadical"], [[1, 2]], (-1, -2)) == Answer(Verdict.UNSAT)
    assert answer_of(SOLVERS["probsat"], [[1, 2]], (-1, 9), core=True).verdict is Verdict.SAT
