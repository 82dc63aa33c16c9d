import io
import json
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import (
    Client,
    InvalidInput,
    JobState,
    LimitExceeded,
    NotFound,
    NotPossible,
    Overloaded,
    Reason,
    Status,
)
from tests.support.formulas import hard_formula
from tests.support.processes import eventually, satfolio


def test_a_job_from_submission_to_its_result(client):
    job = client.submit_job([[1, 2], [-1]], key="first")
    assert client.wait_job(job).assignment == client.wait_job(job.id).assignment == [-1, 2]
    assert client.submit_job([[1, 2], [-1]], key="first").id == job.id
    with pytest.raises(InvalidInput, match="another formula"):
        client.submit_job([[1]], key="first")
    ended = client.cancel_job(job)
    assert (ended.state, ended.status, ended.attempts) == (JobState.DONE, Status.SAT, 1)
    assert client.list_jobs()[0] == client.job_status(job) == ended
    assert client.wait_job(client.submit_job(hard_formula(), 0.05)).reason is Reason.TIMEOUT
    with pytest.raises(NotFound):
        client.job_status("' OR 1 --")


def test_a_job_keeps_its_proof_and_core(client):
    job = client.submit_job([[1, 2], [-1]], assumptions=[3, -2], core=True, proof=True)
    assert client.wait_job(job, proof=(proof := io.BytesIO())).core == [-2]
    assert proof.getvalue().splitlines()[-1] == b"0"


def test_bad_input_fails_as_a_solve_would(client):
    with pytest.raises(InvalidInput, match="no solver 'oracle'"):
        client.submit_job([[1]], solver="oracle")
    job = client.submit_job(b"p wcnf 1 1\n")
    with pytest.raises(InvalidInput, match="WCNF"):
        client.wait_job(job)
    assert client.job_status(job).state is JobState.FAILED


def test_cancelling_wakes_a_waiter_and_frees_the_core(client):
    running = [client.submit_job(hard_formula()) for _ in range(3)]
    eventually(lambda: client.job_status(running[1]).state is JobState.RUNNING)
    assert client.job_status(running[2]).state is JobState.QUEUED
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.wait_job, running[0])
        assert {client.cancel_job(job).state for job in running} == {JobState.CANCELLED}
        with pytest.raises(NotPossible, match="cancelled"):
            waiting.result()
    assert client.wait_job(client.submit_job([[1]])).status is Status.SAT


def test_the_command_line(daemon):
    server = "--server", daemon.address
    job = satfolio("job", "submit", "-", "--assume", "-1", *server, text="1 2 0").stdout.strip()
    waited = satfolio("job", "wait", job, *server)
    assert waited.returncode == 10 and "v -1 2" in waited.stdout
    assert json.loads(satfolio("job", "status", job, "--json", *server).stdout)["state"] == "DONE"
    assert f"{job}  DONE" in satfolio("job", "list", *server).stdout


def test_jobs_survive_kills_but_not_without_end(fake_config, tmp_path):
    flags = "--state-dir", tmp_path, "--workers", 1, "--config", fake_config
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        assert "another daemon is using" in satfolio("serve", "--listen", "127.0.0.1:0", *flags).stderr
        client.wait_job(done := client.submit_job([[-1]]))
        endless, queued = client.submit_job([[1]], solver="hang"), client.submit_job([[2], [1]], key="k")
        eventually(lambda: client.job_status(endless).state is JobState.RUNNING)
    for attempt in (1, 2, 3):  # The shutdown above cost none.
        with running_daemon(*flags) as daemon, Client(daemon.address) as client:
            eventually(lambda client=client, attempt=attempt: client.job_status(endless).attempts == attempt)
            daemon.process.kill()
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        assert (client.wait_job(done).assignment, client.wait_job(queued).assignment) == ([-1], [1, 2])
        assert client.submit_job([[2], [1]], key="k").id == queued.id
        with pytest.raises(NotPossible, match="died under this job 3 times"):
            client.wait_job(endless)
    sqlite3.connect(tmp_path / "jobs/jobs.sqlite").execute("PRAGMA user_version = 99").close()
    assert "needs a newer satfolio" in satfolio("serve", "--listen", "127.0.0.1:0", *flags).stderr


def test_retention_and_a_disk_that_takes_no_more(fake_config, tmp_path):
    flags = "--state-dir", tmp_path, "--config", fake_config, "--max-jobs", 2, "--job-retention", 1.5
    with running_daemon(*flags) as daemon, Client(daemon.address, retries=0) as client:
        usual = daemon.process.rlimit(resource.RLIMIT_FSIZE)
        daemon.process.rlimit(resource.RLIMIT_FSIZE, (1 << 20, usual[1]))
        with pytest.raises(LimitExceeded, match="state folder cannot be written: File too large"):
            client.submit_job(b"1 0" + b" " * (3 << 20))
        daemon.process.rlimit(resource.RLIMIT_FSIZE, usual)
        assert not client.list_jobs() and not list(tmp_path.glob("jobs/*.formula"))

        client.wait_job(oldest := client.submit_job([[1]]))
        endless = [client.submit_job([[1]], solver="hang") for _ in range(2)]
        assert oldest.id not in [job.id for job in client.list_jobs()]
        with pytest.raises(Overloaded, match="max-jobs"):
            client.submit_job([[1]])
        client.cancel_job(endless[0])
        eventually(lambda: [job.id for job in client.list_jobs()] == [endless[1].id])
