import asyncio
from random import Random

import pytest
from pysat.examples.lsu import LSU
from pysat.formula import CNF, WCNF
from pysat.solvers import Cadical195

from benchmarks.daemon import running_daemon
from satfolio_client import AsyncClient, Client, InvalidInput, LimitExceeded, Reason, Undecided
from tests.support.formulas import hard_formula, satisfies, uniform_formula
from tests.support.processes import all_ended, eventually


@pytest.mark.parametrize("seed", range(12))
def test_random_calls_agree_with_a_local_cadical(client, seed):
    random, clauses, answers = Random(seed), [], set()
    numbers = random.sample(range(1, 3000), 25)
    with client.session() as session, Cadical195() as local:
        while len(clauses) < 140:
            for clause in uniform_formula(random, 25, random.randrange(5), random.choice((2, 3, 3, 3, 4))):
                clauses.append([numbers[abs(literal) - 1] * (1 if literal > 0 else -1) for literal in clause])
                session.add_clause(clauses[-1])
                local.add_clause(clauses[-1])
            assumed = [random.choice(numbers) * random.choice((-1, 1)) for _ in range(random.randrange(6))]
            answers.add(answer := session.solve(assumptions=assumed))
            assert answer == local.solve(assumptions=assumed)
            if answer:
                assert satisfies(clauses + [[literal] for literal in assumed], session.get_model())
                assert session.get_core() is None
            else:
                assert set(session.get_core()) <= set(assumed) and not local.solve(assumptions=session.get_core())
                assert session.get_model() is None
        assert answers == {True, False} and session.nof_clauses() == len(clauses)


def test_enumeration_matches_pysat(client, daemon):
    formula = CNF(from_clauses=uniform_formula(Random(0), 8, 16))

    async def enumerate_async():
        async with AsyncClient(daemon.address) as client, client.session(formula) as session:
            return [model async for model in session.enum_models([1])]

    with Cadical195(bootstrap_with=formula) as local, client.session(bootstrap_with=formula) as session:
        expected = sorted(local.enum_models([1]))
        assert (
            len(expected) > 3 and sorted(session.enum_models([1])) == sorted(asyncio.run(enumerate_async())) == expected
        )


def test_a_session_goes_on_after_a_timeout_and_a_mistake(client):
    with client.session([[*clause, 1000] for clause in hard_formula()], timeout=0.1) as session:
        with pytest.raises(Undecided):
            session.solve([-1000])
        assert session.solve_limited([-1000], timeout=0.1) is None and session.result.reason is Reason.TIMEOUT
        with pytest.raises(InvalidInput):
            session.append_formula([[-1000], [0]])
        with pytest.raises(LimitExceeded, match="max-variables"):
            session.solve([2**30], timeout=30)
        assert session.solve([1000], timeout=30) and session.get_model()[-1] == 1000


def test_a_sessions_timeout_is_not_read_as_unsat(client, daemon, monkeypatch, capsys):
    formula = WCNF()
    formula.extend(hard_formula())
    formula.append([1], weight=1)
    monkeypatch.setattr("pysat.examples.lsu.Solver", lambda bootstrap_with, **_: client.session(bootstrap_with, 0.1))
    with pytest.raises(Undecided, match="timeout"):
        LSU(formula, verbose=1).solve()
    assert "UNSATISFIABLE" not in capsys.readouterr().out

    async def solve_async():
        async with AsyncClient(daemon.address) as client, client.session(hard_formula(), 0.1) as session:
            assert await session.solve_limited(timeout=0.1) is None
            await session.solve_limited()

    with pytest.raises(Undecided):
        asyncio.run(solve_async())


def test_the_daemons_limit_is_not_the_callers():
    with running_daemon("--max-timeout", 0.2) as daemon, pytest.raises(Undecided, match="max-timeout"):
        Client(daemon.address).session(hard_formula()).solve_limited(timeout=600)


def test_models_and_cores_are_the_callers_own(client):
    with client.session([[1]]) as session:
        session.solve()
        session.get_model().clear()
        assert session.get_model() == [1]
        session.solve([-1])
        session.get_core().clear()
        assert session.get_core() == [-1]


def test_a_session_goes_on_after_a_crash_and_after_idling():
    with running_daemon("--default-timeout", 1) as daemon, Client(daemon.address) as client:
        session = client.session([[variable] for variable in range(1, 200_000)], timeout=30)
        assert session.solve()
        workers = daemon.process.children()[0].children()
        for worker in workers:
            worker.kill()
        eventually(lambda: all_ended(workers))
        assert not session.solve([-5]) and session.get_core() == [-5]
        eventually(lambda: "ClosingError" in daemon.log.read_text())
        assert not session.solve([-6]) and session.get_core() == [-6]
