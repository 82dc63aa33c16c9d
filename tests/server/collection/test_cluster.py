import contextlib
import json
import signal
import subprocess
import sys
from dataclasses import replace
from random import Random

import psutil
import pytest

from benchmarks.daemon import SATFOLIO
from satfolio_models.tables.aslib_reader import read_aslib
from satfolio_models.tables.scenario import RunStatus
from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Member
from satfolio_server.catalog.solvers import External
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import SettingsError
from satfolio_server.training.collection import sites
from satfolio_server.training.collection.caps import EvenCaps
from satfolio_server.training.collection.cluster_worker import check_installation
from satfolio_server.training.collection.pending import CollectionError, PendingRuns
from satfolio_server.training.collection.records import Records, SolverRecord
from tests.support.formulas import dimacs, uniform_formula
from tests.support.journals import records
from tests.support.processes import all_ended, eventually, fakes_below, satfolio
from tests.support.solving import MEMBERS

DASK = [sys.executable, "-m", "distributed.cli.dask_{}"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address, and its two workers."""
    with contextlib.ExitStack() as stack:

        def start(role, *flags):
            log = stack.enter_context((tmp_path / "dask.log").open("a"))
            command = [*(part.format(role) for part in DASK), *map(str, flags), *LOOPBACK]
            stack.callback(end, process := psutil.Popen(command, stderr=log, cwd=tmp_path))
            return process

        def end(process):
            if process.poll() is None:
                process.kill()
                process.wait()

        start("scheduler", "--port", 0, "--scheduler-file", file := tmp_path / "scheduler.json")
        flags = "--scheduler-file", file, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path
        workers = [start("worker", *flags) for _ in range(2)]
        eventually(lambda: (tmp_path / "dask.log").read_text().count("Registered to") == 2, seconds=60)
        yield json.loads(file.read_text())["address"], workers


def test_neither_a_lost_worker_nor_a_killed_collector_loses_a_run(cluster, tmp_path, fake_config):
    (address, (lost, kept)), out = cluster, tmp_path / "scenario"
    (folder := tmp_path / "formulas").mkdir()
    for seed in range(6):
        (folder / f"{seed}.cnf").write_bytes(dimacs(uniform_formula(Random(seed), 8, 12 + 12 * seed)))
    (folder / "notes.txt").write_text("not a formula")
    flags = ["--solvers", "kissat,hang", "--groups", "size", "--cutoff", 0.4, "--config", fake_config]
    arguments = ["collect", folder, "--out", out, "--scheduler", address, *flags]
    collector = psutil.Popen([*SATFOLIO, *map(str, arguments)], stderr=subprocess.DEVNULL)
    try:
        eventually(lambda: fakes_below(lost, "hang"), seconds=200)
        family = lost.children(recursive=True)
        lost.kill()
        eventually(lambda: all_ended(family))

        # While the collector is deaf, the other worker finishes a run that only the scheduler hears of.
        (running, *_) = eventually(lambda: fakes_below(kept, "hang"), seconds=200)
        collector.send_signal(signal.SIGSTOP)
        eventually(lambda: set(fakes_below(kept, "hang")) - {running} or all_ended([running]))
    finally:
        collector.kill()
        collector.wait()
    before = records(out)
    assert any(run["solver"] == "kissat" for run in before)

    (folder / "notes.txt").rename(notes := tmp_path / "notes.txt")
    caught_up = satfolio("collect", notes, *arguments[2:])
    assert "skipped" in caught_up.stderr and len(records(out)) > len(before)

    finished = satfolio("collect", notes, *arguments[1:])
    assert finished.returncode == 0 and "1 files skipped" in finished.stdout
    assert len(records(out)) == 12 and records(out)[: len(before)] == before
    assert read_aslib(out).run_status.tolist() == [[RunStatus.TIMEOUT, RunStatus.OK]] * 6

    # A worker does not go on with a long run that nobody waits for.
    with psutil.Popen([*SATFOLIO, *map(str, arguments), "--cutoff", "1000"], stderr=subprocess.DEVNULL) as collector:
        try:
            eventually(lambda: fakes_below(kept, "hang"))
        finally:
            collector.kill()
    eventually(lambda: not fakes_below(kept, "hang"))


@pytest.mark.parametrize(
    ("solver", "groups", "message"),
    [
        (MEMBERS["kissat"], [], r"has kissat 4\S+, but the collector has kissat 9"),
        (Member("mine", External("mine", ("/no/such/program",), release="9")), [], "has no mine"),
        (Member("mine", External("mine", (sys.executable,))), [], r"has mine \w{12}, but"),
        (
            Member("mine", External("mine", (sys.executable,), release="9")),
            [replace(GROUPS["size"], name="new")],
            "group new",
        ),
    ],
)
def test_a_worker_with_other_software_is_refused(solver, groups, message):
    (known := Records()).remember(SolverRecord(solver.name, "9", True, solver.definition))
    with pytest.raises(CollectionError, match=message):
        check_installation(PendingRuns("digest", "name", known, EvenCaps(1), [solver], groups, False), "tcp://worker")


def test_the_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SettingsError, match=r"\.\[dask\]"):
        sites.open_site("127.0.0.1:1", tmp_path, Settings(), print, print)
