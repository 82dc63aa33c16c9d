import os
from dataclasses import replace
from random import Random

import pytest

from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.definitions import Query
from satfolio_server.tasks.results import Answer, Verdict
from tests.support.formulas import LIMITS, flat, holding, uniform_formula, units
from tests.support.solving import assert_is_core, assert_satisfied, assignment_in, is_satisfiable


class Session:
    def __init__(self, file):
        self.file, self.clauses, self.words, self.kept = file, [], 0, {}

    def add(self, *clauses):
        memory_file.write_at(self.file, data := flat(clauses), 4 * self.words)
        self.words += len(data) // 4
        self.clauses += clauses

    def ask(self, *assumptions, limits=LIMITS, declared=0):
        with (context := TaskContext([self.file], 2**30, kept=self.kept)).cleanup:
            return replace(Query(self.words, assumptions, limits, declared).run(context), findings=None)

    def assert_right(self, *assumptions):
        answer, whole = self.ask(*assumptions), self.clauses + units(assumptions)
        assert answer.verdict is (Verdict.SAT if is_satisfiable(whole) else Verdict.UNSAT)
        if answer.verdict is Verdict.SAT:
            assert len(answer.bitmap) == (answer.variables + 7) // 8
            assert_satisfied(whole, answer.bitmap)
        else:
            assert_is_core(self.clauses, assumptions, answer.core)
        return answer


@pytest.fixture
def session():
    with holding() as file:
        yield Session(file)


def test_random_sequences_agree_with_another_cadical():
    random, outcomes = Random(1), set()
    for _ in range(60):
        numbers = random.sample(range(1, random.choice((50, 3000, 10**6))), random.randint(2, 40))

        def literals(count, numbers=numbers):
            return [random.choice(numbers) * random.choice((-1, 1)) for _ in range(count)]

        with holding() as file:
            session = Session(file)
            for _ in range(25):
                session.add(*(literals(random.choice((1, 2, *[3] * 12, 5))) for _ in range(random.choice((0, 1, 9)))))
                if random.random() < 0.05:
                    session.kept.clear()
                answer = session.assert_right(*literals(random.randint(0, 6)))
                outcomes.add((answer.verdict, bool(answer.core)))
    assert len(outcomes) == 3


def test_variables_that_long_searches_eliminate_can_be_used_again(session):
    random = Random(2)
    session.add(*uniform_formula(random, 190, 770))
    for v in range(1, 150):
        session.add([-(1000 + v), v], [-(1000 + v), v + 1], [1000 + v, -v, -(v + 1)])
    for _ in range(12):
        gate = 1000 + random.randint(1, 149)
        session.assert_right(gate, -random.randint(1, 190))
        session.add([-gate, 2000 + gate, random.randint(1, 190)])


def test_all_assignments_can_be_enumerated(session):
    variables = [9, 400, 70, 3]
    session.add(variables)
    while (answer := session.ask()).verdict is Verdict.SAT:
        session.add([-literal for literal in assignment_in(answer.bitmap, variables)])
    assert len(session.clauses) == 2**4


def test_an_empty_formula_and_an_empty_clause(session):
    assert session.ask() == Answer(Verdict.SAT)
    assert session.ask(2) == Answer(Verdict.SAT, b"\2", variables=2)
    assert set(session.ask(1, -1).core) == {1, -1}
    session.add([])
    assert session.ask(1) == Answer(Verdict.UNSAT, core=(), variables=2)
    session.add([3])
    assert session.ask() == Answer(Verdict.UNSAT, core=(), variables=3)


def test_the_highest_variable_never_falls(session):
    session.add([1, 5])
    answers = [session.ask(), session.ask(-9), session.ask(), session.ask(declared=20), session.ask(declared=3)]
    assert [answer.variables for answer in answers] == [5, 9, 9, 20, 20]


def test_the_highest_number_costs_no_more_than_its_bit(session):
    session.add([2**27, -5])
    assert session.assert_right(5).variables == 2**27


def test_only_new_words_are_read_and_only_those_that_count(session):
    session.add([1, 2])
    session.ask()
    os.pwrite(session.file, bytes(40), 0)
    session.add([-1])
    assert session.assert_right(-2).core == (-2,)


@pytest.mark.parametrize("literal", [-(2**31), 2**27 + 1])
def test_a_refused_query_changes_nothing(session, literal):
    session.add([1, 2])
    session.ask()
    session.add([-1])
    with pytest.raises(LimitError, match="max-variables"):
        session.ask(literal)
    with pytest.raises(LimitError, match="max-variables"):
        session.ask(declared=abs(literal))
    with pytest.raises(LimitError, match="memory-limit"):
        session.ask(limits=replace(LIMITS, stored_bytes=16))
    os.pwrite(session.file, flat([[-2], [7, literal]]), 4 * session.words)
    with pytest.raises(LimitError, match="max-variables"):
        Query(session.words + 5, (), LIMITS).run(TaskContext([session.file], 2**30, kept=session.kept))
    assert session.ask() == Answer(Verdict.SAT, b"\2", variables=2)
