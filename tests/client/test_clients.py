import asyncio
import io
import lzma
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from satfolio_client import AsyncClient, Client, InvalidInput, Reason, Result, Status, Unavailable, Undecided
from satfolio_client.reading import CHUNK_BYTES, Deadline
from satfolio_client.upload import Upload
from tests.support.formulas import dimacs


@pytest.fixture(params=["sync", "async"])
def ask(request, daemon, client):
    async def ask_async(method, *arguments, **options):
        async with AsyncClient(daemon.address) as client:
            return await getattr(client, method)(*arguments, **options)

    if request.param == "sync":
        return lambda method, *arguments, **options: getattr(client, method)(*arguments, **options)
    return lambda *arguments, **options: asyncio.run(ask_async(*arguments, **options))


@pytest.mark.parametrize("variables", [3, 200_000], ids=["unary", "chunked"])
def test_every_kind_of_formula(ask, tmp_path, variables):
    expected = [v if v % 3 else -v for v in range(1, variables + 1)]
    clauses = [[literal] for literal in expected]
    text = dimacs(clauses)
    assert (Upload(text, Deadline()).whole is None) == (variables > 3)
    (path := tmp_path / "formula.xz").write_bytes(lzma.compress(text, preset=0))
    for formula in (clauses, (tuple(clause) for clause in clauses), text, io.BytesIO(text), path):
        assert ask("solve", formula, timeout=60).assignment == expected


def test_an_empty_assignment_is_not_none(ask):
    assert ask("solve", []).assignment == []
    assert ask("solve", [[]]).assignment is None
    assert len(ask("solve", [[1]], variables=5).assignment) == 5


def test_explain(ask):
    explanation = ask("explain", [[1, 2], [-1, 2]], timeout=5)
    assert explanation.features["clauses"] == 2 and explanation.plan


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        ([[1, 0, 2]], InvalidInput, "0 is not a literal"),
        ([[1.5]], InvalidInput, "32-bit integers"),
        ([[2**40]], InvalidInput, "32-bit integers"),
        ([1, 2], InvalidInput, "sequence"),
        ([[1]] * CHUNK_BYTES + [[0]], InvalidInput, "0 is not a literal"),
        ("formula.cnf", TypeError, r"Path\(name\)"),
        (Path("absent.cnf"), FileNotFoundError, "absent"),
        (b"p wcnf 1 1\n", InvalidInput, "WCNF"),
    ],
    ids=range(8),
)
def test_errors_name_the_cause(ask, formula, error, message):
    with pytest.raises(error, match=message):
        ask("solve", formula)


def test_variables_are_not_ignored_with_dimacs(ask):
    with pytest.raises(InvalidInput, match="is for clauses"):
        ask("solve", b"1 0", variables=5)


@pytest.mark.parametrize("start", [b"", b"1 0\n", b"1 0\n" * CHUNK_BYTES], ids=["silent", "small", "chunked"])
def test_a_pipe_that_never_ends_does_not_outlast_the_timeout(ask, tmp_path, start):
    (path := tmp_path / "start").write_bytes(start)
    with subprocess.Popen(["cat", path, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        assert ask("solve", writer.stdout, timeout=0.5).reason is Reason.TIMEOUT
        writer.kill()


def test_other_slow_sources_do_not_outlast_the_timeout(ask, tmp_path):
    os.mkfifo(without_writer := tmp_path / "pipe")
    endless = ([1] for _ in iter(lambda: time.sleep(0.01), "never"))
    for formula in (without_writer, endless):
        assert ask("solve", formula, timeout=0.2).reason is Reason.TIMEOUT
    with pytest.raises(Undecided, match="before the whole formula"):
        ask("explain", without_writer, timeout=0.2)


def test_a_slow_pipe_is_read_to_its_end(ask, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = "sleep 0.2; echo 1 0; sleep 0.2; echo -1 0"
    with subprocess.Popen(script, shell=True, stdout=subprocess.PIPE) as writer:
        os.set_blocking(writer.stdout.fileno(), False)
        assert ask("solve", writer.stdout, timeout=60).status is Status.UNSAT
    with subprocess.Popen(f"sleep 0.2; ({script}) > {pipe}", shell=True):
        assert ask("solve", pipe, timeout=60).status is Status.UNSAT


def test_leaving_a_batch_frees_the_reader_of_a_silent_pipe(client, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    batch = client.solve_many([pipe, [[1]]], concurrency=2)
    assert next(batch)[0] == 1
    batch.close()
    with pytest.raises(OSError, match="No such device"):  # Nobody has it open for reading.
        os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)


def test_an_absent_daemon():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with Client(address) as client, pytest.raises(Unavailable, match=address):
            client.solve([[1]])


def test_threads_share_a_client_and_get_their_own_answers(client):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(lambda v: client.solve([[v]]), range(1, 200)))
    assert [result.assignment[-1] for result in results] == list(range(1, 200))


def test_parts_of_an_assignment():
    result = Result(Status.SAT, variables=20, bitmap=bytes([0b10000001, 0b10, 0b1000]))
    assert [literal for literal in result.assignment if literal > 0] == [1, 8, 10, 20]
    assert result.literals(8, 11) == [8, -9, 10, -11]
