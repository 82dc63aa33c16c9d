import asyncio
import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pysat.formula import CNF

from benchmarks.daemon import SATFOLIO, running_daemon
from satfolio_client import AsyncClient, Client, InvalidInput, Reason, Stage
from tests.support.formulas import dimacs, hard_formula
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import eventually, fakes_below, satfolio


def test_results_come_as_they_are_ready_and_errors_stop_nothing(client, daemon):
    formulas = [hard_formula(), b"nonsense", Path("absent.cnf"), *([[v]] for v in range(2, 20))]

    async def gather():
        async with AsyncClient(daemon.address) as client:
            return [item async for item in client.solve_many(formulas, 1.5, assumptions=iter([1]))]

    for outcomes in (list(client.solve_many(iter(formulas), 1.5, assumptions=iter([1]))), asyncio.run(gather())):
        assert outcomes[-1][1].reason is Reason.TIMEOUT
        _, nonsense, absent, *others = (outcome for _, outcome in sorted(outcomes, key=lambda item: item[0]))
        assert isinstance(nonsense, InvalidInput) and isinstance(absent, FileNotFoundError)
        assert [(result.assignment[0], result.assignment[-1]) for result in others] == [(1, v) for v in range(2, 20)]


def test_a_batch_reads_only_so_far_ahead_and_leaving_it_stops_the_work(client, daemon):
    taken = []

    def formulas():
        for number in range(1000):
            taken.append(number)
            yield [[1]] if number else b"nonsense"

    batch = client.solve_many(formulas(), concurrency=3, solver="hang")
    assert next(batch)[0] == 0 and len(taken) == 3
    eventually(lambda: fakes_below(daemon.process, "hang"))
    batch.close()
    eventually(lambda: not fakes_below(daemon.process, "hang"))


@pytest.mark.parametrize("remote", [False, True])
def test_solve_takes_a_folder(daemon, tmp_path, remote):
    for name, text in {"yes.cnf": "1 0", "no\n.cnf": "1 0 -1 0", "notes.txt": "hello", ".hidden": "x"}.items():
        (tmp_path / name).write_text(text)
    where = ["--server", daemon.address] * remote
    table = satfolio("solve", tmp_path, *where)
    assert table.returncode == 1 and "1 ERROR, 1 SAT, 1 UNSAT" in table.stderr
    assert sorted(line.split()[0] for line in table.stdout.splitlines()) == ["ERROR", "SAT", "STATUS", "UNSAT"]
    lines = satfolio("solve", *tmp_path.glob("*.cnf"), "--json", *where)
    answers = {Path(row["file"]).name: row["assignment"] for row in map(json.loads, lines.stdout.splitlines())}
    assert (lines.returncode, answers) == (0, {"yes.cnf": [1], "no\n.cnf": None})


def test_arrays_and_pysat_formulas(client):
    for formula in (np.array([[1, 1], [-2, -2]]), np.array([1, 0, -2, 0], np.int8), [np.array([1]), np.array([-2])]):
        assert client.solve(formula, assumptions=np.array([1])).assignment == [1, -2]
    formula = CNF(from_clauses=[[1], [-2]])
    formula.nv = 4
    assert len(client.solve(formula).assignment) == 4
    for bad in (
        np.array([[1, 0]]),
        np.array([1, 2]),
        np.array([[2**32 + 1]]),
        np.array([[1.0]]),
        np.ones((1, 1), bool),
    ):
        with pytest.raises(InvalidInput):
            client.solve(bad)


def test_members_run_side_by_side_and_give_a_borrowed_core_back(fake_config, tmp_path):
    bundle = write_bundle(tmp_path / "bundle", ranked_portfolio(["hang", "slow"]))
    with (
        running_daemon("--config", fake_config, "--bundle", bundle, "--workers", 2) as daemon,
        Client(daemon.address) as client,
    ):
        assert client.solve([[1]], 1).reason is Reason.TIMEOUT
        seen = []

        def take_the_second_core(progress):
            if len(progress.names) == 2 and progress.stage is not Stage.FEATURES and not seen:
                seen.append(set(progress.names))
                assert client.solve([[1]], solver="kissat").solver == "kissat"

        result = client.solve([[1]], 30, cores=99, on_progress=take_the_second_core)
        assert (result.solver, seen) == ("slow", [{"hang", "slow"}])
        eventually(lambda: not fakes_below(daemon.process, "hang"))


@pytest.mark.parametrize("remote", [False, True])
def test_solve_shows_progress_on_a_terminal(daemon, remote):
    ours, theirs = pty.openpty()
    command = [
        *SATFOLIO,
        "solve",
        "-",
        "--timeout",
        "0.7",
        "--solver",
        "kissat",
        *["--server", daemon.address] * remote,
    ]
    output = subprocess.run(command, input=dimacs(hard_formula()), stdout=subprocess.PIPE, stderr=theirs).stdout
    assert b"s  solve  kissat" in os.read(ours, 10_000) and b"\r" not in output
    os.close(ours)
    os.close(theirs)
