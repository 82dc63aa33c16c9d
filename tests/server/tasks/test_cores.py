from random import Random

import pytest

from satfolio_server.tasks.results import Answer, Verdict
from tests.server.solvers.crafted import pigeonhole
from tests.support.formulas import messy_assumptions, messy_formula, uniform_formula, units
from tests.support.solving import MEMBERS, answer_of, assert_is_core, defined, is_satisfiable

GIVING_CORES = [
    *(member for member in MEMBERS.values() if member.declared.gives_cores and not member.transforms),
    defined("minicdcl(split=1)"),
]
EACH_SOLVER = pytest.mark.parametrize("solver", GIVING_CORES, ids=lambda solver: solver.name)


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
    assert {len(answer.core) for answer in answers if answer.verdict is Verdict.UNSAT} >= {0, 1, 2}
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


@EACH_SOLVER
def test_an_assumption_may_be_repeated_more_often_than_there_are_variables(solver):
    clauses = uniform_formula(Random(3), 40, 160)
    for literal in range(1, 9):
        assert_right(solver, clauses, (literal, -20, *[literal] * 5000, 30))


def test_a_goal_is_never_part_of_a_core():
    """The last clause's literals may be assumed already, in either sign, or repeat."""
    random, verdicts, member = Random(4), set(), defined("minicdcl(split=1)")
    for _ in range(150):
        goal = uniform_formula(random, 20, 1, 4)[0]
        assumptions = tuple(literal * random.choice((1, -1, -1)) for literal in goal[: random.randint(0, 4)])
        clauses = [*uniform_formula(random, 20, 80), goal + goal[:1]]
        verdicts.add(verdict := assert_right(member, clauses, assumptions).verdict)
        assert answer_of(member, clauses, assumptions).verdict is verdict
    assert verdicts == {Verdict.SAT, Verdict.UNSAT}


@pytest.mark.parametrize("name", ["kissat", "lookahead", "symmetry", "probsat", "cadical"])
def test_without_a_core_assumptions_are_units(name):
    assert answer_of(MEMBERS[name], [[1, 2]], (-1, -2)) == Answer(Verdict.UNSAT, variables=2)


@pytest.mark.parametrize("name", ["kissat", "lookahead", "symmetry", "probsat"])
def test_a_refutation_from_units_is_no_answer_to_a_request_for_a_core(name):
    assert answer_of(MEMBERS[name], [[1, 2]], (-1, -2), core=True) == Answer(Verdict.GAVE_UP)
    assert answer_of(MEMBERS[name], [[1, 2], [3, 4]], (-1, 9), core=True).verdict is Verdict.SAT
    assert answer_of(MEMBERS[name], [[1], [-1]], core=True) == Answer(Verdict.UNSAT, core=(), variables=1)
