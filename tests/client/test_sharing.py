"""One client across forks, threads and event loops, and copies of it."""

import asyncio
import copy
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from satfolio_client import AsyncClient, NotPossible
from tests.support.formulas import hard_formula

FORKING = """
import asyncio, os, sys
from satfolio_client import AsyncClient, Client, NotPossible

client, other = Client(sys.argv[1]), AsyncClient(sys.argv[1])
session = client.session([[1]])
assert client.solve([[1]]).assignment == [1] and session.solve()
{before}
if not os.fork():
    for ask in (lambda: client.solve([[1]]), session.solve, lambda: Client(sys.argv[1]).solve([[1]])):
        try:
            print(bool(ask()), flush=True)
        except NotPossible as error:
            print("spawn" in str(error) and "refused", flush=True)
    session.delete()
    client.close()
    os._exit(0)
assert os.wait()[1] == 0 and not session.solve([-1]) and client.solve([[1]]).assignment == [1]
"""


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("session.delete()", "True"),
        ("", "refused"),
        ("session.delete(); asyncio.run(other.solve([[1]]))", "refused"),
        (
            "session.delete(); runner = asyncio.Runner(); runner.run(other.solve([[1]])); runner.run(other.close())",
            "True",
        ),
    ],
    ids=["idle", "open session", "open asyncio client", "closed asyncio client"],
)
def test_a_forked_child_works_or_says_why_not(daemon, before, expected):
    command = [sys.executable, "-c", FORKING.format(before=before), daemon.address]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (process.returncode, process.stdout.split()) == (0, [expected] * 3), process.stderr


def test_an_asyncio_client_and_session_go_from_loop_to_loop(daemon):
    client = AsyncClient(daemon.address)
    session = client.session([[1]])
    for variable in (2, 3):
        assert len(asyncio.run(client.solve([[variable]])).assignment) == variable
        session.add_clause([variable])
        assert not asyncio.run(session.solve([-variable])) and session.get_core() == [-variable]
    with ThreadPoolExecutor(3) as threads:
        results = threads.map(lambda variable: asyncio.run(client.solve([[variable]])), range(1, 20))
        assert [result.variables for result in results] == list(range(1, 20))
    session.delete()
    asyncio.run(client.close())


def test_a_session_refuses_a_second_solve_at_once(daemon):
    async def solve_twice():
        async with AsyncClient(daemon.address) as client, client.session(hard_formula()) as session:
            return await asyncio.gather(*(session.solve_limited(timeout=0.2) for _ in "12"), return_exceptions=True)

    first, second = asyncio.run(solve_twice())
    assert first is None and isinstance(second, NotPossible)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copied_session_is_one_of_its_own(client, duplicate):
    assert duplicate(client).solve([[1]]).assignment == [1]
    with client.session([[1, 2]]) as session:
        assert session.solve()
        with duplicate(session) as other:
            other.add_clause([-1])
            assert not other.solve([-2]) and session.solve([-2])
