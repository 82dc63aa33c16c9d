import os

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, End, Status
from tests.support.formulas import satisfies
from tests.support.processes import fakes_below

SATISFIABLE = [[10, 20], [-10, 30], [-20], [40, -30]]


@pytest.mark.parametrize("manner", ["honest", "fork_and_answer", "flood_comments"])
def test_answers_are_taken(client, daemon, manner):
    result = client.solve(SATISFIABLE, timeout=60, solver=manner)
    assert satisfies(SATISFIABLE, result.assignment)
    assert result.trace[-1].memory_bytes < 100e6
    assert not fakes_below(daemon.process, manner)


def test_unsat_is_taken_with_its_line_and_its_exit_code(client):
    assert client.solve([[1], [-1]], solver="honest").status is Status.UNSAT


@pytest.mark.parametrize(
    ("manner", "end", "detail"),
    [
        ("crash", End.CRASHED, "signal 11"),
        ("give_up", End.GAVE_UP, ""),
        ("lie_sat", End.WRONG_ASSIGNMENT, ""),
        ("unsat_line_only", End.CRASHED, "exits with 20"),
        ("unsat_code_only", End.CRASHED, "exit code 20"),
        ("flood_values", End.CRASHED, "more 's' and 'v' text"),
        ("eat_memory", End.OUT_OF_MEMORY, "MemoryError"),
        ("eat_memory_together", End.OUT_OF_MEMORY, "limit"),
    ],
)
def test_failures_are_never_answers(client, manner, end, detail):
    result = client.solve(SATISFIABLE, timeout=60, solver=manner)
    assert (result.status, result.trace[-1].end) == (Status.UNKNOWN, end)
    assert detail in result.trace[-1].detail


def test_a_worker_has_no_credentials_and_only_its_own_socket(fake_config):
    environment = os.environ | {"SATFOLIO_SECRET": "hush"}
    with running_daemon("--config", fake_config, environment=environment) as daemon, Client(daemon.address) as client:
        assert client.solve([[1]], solver="tell_secrets").trace[-1].detail.endswith("secret=None sockets=1")
