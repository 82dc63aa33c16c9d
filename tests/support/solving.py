"""Runs a member in the test's own process, which is quick enough for thousands of formulas."""

import contextlib

from pysat.solvers import Cadical195

from satfolio_models.definitions import forms_in
from satfolio_server.catalog.members import built_in_members, installed, parse_form, parse_member
from satfolio_server.formula.shape import Shape
from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.definitions import Solve, Transform
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Verdict
from tests.support.formulas import dimacs, holding, satisfies, stored, units

MEMBERS = installed(built_in_members())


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


def defined(definition):
    return parse_member(definition, definition)


@contextlib.contextmanager
def prepared(definition, clauses, wanted, assumptions=()):
    """A context with the formula and the definition's forms, and the outcome of a transform that made no form."""
    with (
        stored(dimacs(clauses), assumptions=assumptions) as (file, _),
        (context := TaskContext([file], 2**30)).cleanup as cleanup,
    ):
        for form in forms_in(definition):
            context.files = [*context.files, cleanup.enter_context(holding())]
            if not isinstance(outcome := Transform(parse_form(form), wanted, 2**30).run(context), Shape):
                break
        else:
            outcome = None
        yield context, outcome


def answer_of(member, clauses, assumptions=(), core=False):
    """An assignment is checked here once more, by the plain reference."""
    with prepared(member.definition, clauses, wanted := Evidence(core), assumptions) as (context, early):
        answer = early or Solve(member, wanted).run(context)
    if answer.verdict is Verdict.SAT:
        assert_satisfied([*clauses, *units(assumptions)], answer.bitmap)
    return answer


def verdict_of(member, clauses):
    return answer_of(member, clauses).verdict


def kissat_says(clauses):
    return verdict_of(MEMBERS["kissat"], clauses)
