"""Whatever happens to a state folder, the daemon gives the right answer or says what is damaged."""

import contextlib
import io
import json
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, JobState, NotPossible, Status
from satfolio_server.configuration.loading import load_settings
from satfolio_server.engine import bundles
from satfolio_server.errors import StateError, UserError
from satfolio_server.service.bundle_history import BundleHistory
from satfolio_server.service.jobs.database import naming_database_errors
from satfolio_server.service.jobs.record import DAMAGE
from satfolio_server.service.jobs.table import JobTable
from tests.support.formulas import hard_formula
from tests.support.processes import eventually, satfolio

RELEASE = Path(__file__).parents[1] / "fixtures/1290dcd"
SETTINGS = replace(load_settings({}, {}), job_retention=1e10)
OWNER = "(local)"
UNSATISFIABLE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]
DAMAGES = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "changed": lambda path: path.write_bytes(path.read_bytes().replace(b"0", b"3").replace(b"SQL", b"sql")),
    "deleted": Path.unlink,
}


@pytest.fixture
def state(tmp_path):
    """As the release left it."""
    return shutil.copytree(RELEASE / "state", tmp_path / "state")


@contextlib.contextmanager
def serving(state):
    flags = "--state-dir", state, "--workers", 1, "--job-retention", 10**10
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        yield daemon, client


def execute(state, statement, *values):
    with contextlib.closing(sqlite3.connect(state / "jobs/jobs.sqlite")) as database, database:
        return database.execute(statement, values).fetchall()


def read_jobs(state):
    """Each job and its outcome, by key."""
    with naming_database_errors(state / "jobs"), contextlib.closing(JobTable(state / "jobs", SETTINGS)) as table:
        table.prune()
        return {job.key: (job, table.outcome(job.id, OWNER)) for job in table.of_owner(OWNER)}


def test_a_damaged_formula_proof_or_result_fails_its_job_alone(tmp_path):
    with serving(tmp_path) as (_, client):
        proved = {kind: client.submit_job(UNSATISFIABLE, proof=True) for kind in DAMAGES}
        intact, *changed = (client.submit_job([[1], [-2]]) for _ in range(3))
        client.wait_job(changed[-1])
        blocking = client.submit_job(hard_formula())
        queued = {kind: client.submit_job(b"1 0 -1 0", key=kind) for kind in DAMAGES}
        for kind, damage in DAMAGES.items():
            damage(tmp_path / f"jobs/{proved[kind].id}.proof")
            damage(tmp_path / f"jobs/{queued[kind].id}.formula")
        execute(tmp_path, "UPDATE jobs SET result = substr(result, 1, 2) WHERE id = ?", changed[0].id)
        execute(tmp_path, "UPDATE jobs SET status = 'UNSAT' WHERE id = ?", changed[1].id)
        client.cancel_job(blocking)
        parts = {"proof": proved.values(), "formula": queued.values(), "result": changed[:1], "record": changed[1:]}
        for part, jobs in parts.items():
            for job in jobs:
                with pytest.raises(NotPossible, match=f"{part} is damaged"):
                    client.wait_job(job, proof=(proof := io.BytesIO()))
                assert not proof.getvalue() and client.job_status(job).state is JobState.FAILED
        assert client.wait_job(intact).assignment == [1, -2]
        assert client.wait_job(client.submit_job(b"1 0 -1 0", key="cut")).status is Status.UNSAT


def test_the_migration_notices_earlier_damage(state):
    DAMAGES["cut"](next(state.glob("jobs/*.proof")))
    execute(state, "UPDATE jobs SET status = 'UNSAT' WHERE key = 'sat'")
    damaged = {key for key, (_, outcome) in read_jobs(state).items() if outcome.error_kind == DAMAGE}
    assert damaged == {"proof", "sat"}


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_database_is_refused_and_no_file_is_lost(state, kind):
    read_jobs(state)
    DAMAGES[kind](state / "jobs/jobs.sqlite")
    files = {path for pattern in ("*.formula", "*.proof") for path in state.glob(f"jobs/{pattern}")}
    for _ in range(2):
        with pytest.raises(StateError, match=r"jobs.sqlite is damaged.*restore"):
            read_jobs(state)
    assert len(files) == 3 and all(map(Path.exists, files))


def test_a_lost_log_or_database_is_noticed(tmp_path):
    with serving(tmp_path) as (daemon, client):
        client.wait_job(job := client.submit_job([[1]]))
        daemon.process.kill()
    (tmp_path / "jobs/jobs.sqlite-wal").unlink()
    with serving(tmp_path) as (_, client), pytest.raises(NotPossible, match="damaged or missing"):
        client.wait_job(job)
    (tmp_path / "jobs/jobs.sqlite").unlink()
    refused = satfolio("serve", "--listen", "127.0.0.1:0", "--state-dir", tmp_path)
    assert refused.returncode == 1 and "is damaged (it is missing)" in refused.stderr


def test_no_changed_byte_of_the_database_is_believed(state):
    whole, path, random, verdicts = read_jobs(state), state / "jobs/jobs.sqlite", Random(0), set()
    content = path.read_bytes()
    for position in random.sample([position for position, byte in enumerate(content) if byte], 200):
        shutil.rmtree(state / "jobs")
        (state / "jobs").mkdir()
        damaged = bytearray(content)
        damaged[position] ^= 1 << random.randrange(8)
        path.write_bytes(damaged)
        try:
            found = read_jobs(state)
        except UserError:
            verdicts.add("refused")
            continue
        assert found.keys() == whole.keys(), position
        for key, (job, outcome) in found.items():
            verdicts.add("failed" if outcome.error_kind == DAMAGE else "intact")
            assert outcome.error_kind == DAMAGE or (job, outcome) == whole[key], position
    assert verdicts == {"refused", "failed", "intact"}


def test_a_page_that_goes_bad_under_the_daemon_stops_only_jobs(tmp_path):
    with serving(tmp_path) as (daemon, client):
        job = client.submit_job(hard_formula(), 1)
        eventually(lambda: client.job_status(job).state is JobState.RUNNING)
        # A write from outside makes the daemon drop the pages that it has cached.
        execute(tmp_path, "PRAGMA application_id = 1")
        execute(tmp_path, "PRAGMA wal_checkpoint(TRUNCATE)")
        with (tmp_path / "jobs/jobs.sqlite").open("r+b") as file:
            file.seek(4096)
            file.write(b"\xff" * 4096)
        eventually(lambda: "jobs are off" in daemon.log.read_text())
        for call in (lambda: client.wait_job(job), lambda: client.submit_job([[1]])):
            with pytest.raises(NotPossible, match=r"jobs.sqlite is damaged"):
                call()
        assert client.solve([[1]]).status is Status.SAT
    assert daemon.process.returncode == 0


def history_of(state, bundle=None):
    return BundleHistory(replace(SETTINGS, state_dir=state, bundle=bundle))


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_history_is_refused(state, kind):
    history_of(state).roll_back()
    DAMAGES[kind](state / "bundles/history.json")
    with pytest.raises(UserError, match=r"history.json is damaged"):
        history_of(state)


@pytest.mark.parametrize("entry", [{"digest": "../lock"}, {"since": "today"}, {"origin": 3}, {"more": 1}])
def test_a_history_without_a_checksum_is_checked_by_its_form(state, entry):
    index = json.loads((path := state / "bundles/history.json").read_text())
    index["bundles"][1] |= entry
    path.write_text(json.dumps(index))
    with pytest.raises(UserError, match=r"history.json is damaged"):
        history_of(state)


@pytest.mark.parametrize("damage", [*DAMAGES.values(), lambda path: shutil.copy(RELEASE / "satzilla.bundle", path)])
def test_a_damaged_bundle_is_passed_over_with_a_warning_until_it_is_pushed_again(state, damage):
    newest, older, _ = (entry.digest for entry in history_of(state).entries)
    damage(state / f"bundles/{newest}.bundle")
    history = history_of(state)
    assert history.entries[0].digest == history.active.bundle.digest == older
    assert newest in history.active.warnings[-1]
    history.push((RELEASE / "neighbours.bundle").read_bytes())
    assert history_of(state).active.bundle.digest == newest


def test_a_restart_decodes_the_bundle_file_once_and_mends_its_copy(tmp_path, monkeypatch):
    file, decoded, decode = RELEASE / "satzilla.bundle", [], bundles.decode_bundle
    digest = history_of(tmp_path, file).active.bundle.digest
    monkeypatch.setattr(
        bundles, "decode_bundle", lambda content, name: decoded.append(content) or decode(content, name)
    )
    assert history_of(tmp_path, file).active.bundle.digest == digest
    assert decoded.count(file.read_bytes()) == 1
    DAMAGES["cut"](copy := tmp_path / f"bundles/{digest}.bundle")
    assert history_of(tmp_path, file).active.bundle.digest == digest and copy.read_bytes() == file.read_bytes()


def test_a_rollback_writes_no_bundle(state):
    history = history_of(state)
    before = (path := state / f"bundles/{history.entries[1].digest}.bundle").stat()
    history.roll_back()
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert list(state.glob("bundles/*.bundle")) == [path]
