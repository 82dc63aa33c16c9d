from random import Random

import pytest

from satfolio_server.solvers.minicdcl import database
from satfolio_server.tasks.results import Verdict
from tests.support.solving import defined, is_satisfiable, verdict_of


def near_the_threshold(random):
    """Hard enough for hundreds of conflicts. Its low variables have clauses of their own, so stages differ."""
    variables = random.randint(20, 130)

    def clause(size):
        highest = variables if random.random() < 0.9 else random.randint(8, variables)
        return [random.randint(1, highest) * random.choice((1, -1)) for _ in range(size)]

    sizes = random.choices((2, 3, 4, 7), (1, 30, 2, 1), k=int(variables * random.uniform(3.9, 4.7)))
    return [*map(clause, sizes), clause(random.randint(1, 9))]


@pytest.mark.parametrize(
    "parameters", ["", "split=1, phase=1", "reduceint=1, vivify=10, restartint=1", "split=1, reduceint=5, decay=0.5"]
)
@pytest.mark.parametrize("spare_words", [8, 1 << 15], ids=["cramped", "roomy"])
def test_agrees_with_cadical(parameters, spare_words, monkeypatch):
    monkeypatch.setattr(database, "_SPARE_WORDS", spare_words)
    random, member = Random(parameters), defined(f"minicdcl({parameters})")
    formulas = [near_the_threshold(random) for _ in range(60)]
    expected = [Verdict.SAT if is_satisfiable(clauses) else Verdict.UNSAT for clauses in formulas]
    assert 10 < expected.count(Verdict.SAT) < 50
    assert [verdict_of(member, clauses) for clauses in formulas] == expected


@pytest.mark.parametrize("split", [0, 1])
def test_a_watch_list_may_outgrow_all_the_room(split, monkeypatch):
    """Each of the first variables in turn takes over a watch from every clause."""
    monkeypatch.setattr(database, "_SPARE_WORDS", 8)
    clauses = [[*range(1, 21), 21 + n % 2] for n in range(500)] + [[-21, 23], [-22, 23], [-23, 24], [-23, -24]]
    member = defined(f"minicdcl(split={split})")
    assert verdict_of(member, clauses) is Verdict.SAT
    assert verdict_of(member, clauses + [[-v, 23] for v in range(1, 21)]) is Verdict.UNSAT
