"""Whatever fails around the daemon, it goes on answering, or says that it cannot."""

import contextlib
import datetime
import io
import json
import os
import resource
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.daemon import Daemon, running_daemon, serve_command, token_of, write_callers
from satfolio_client import AccessDenied, Client, JobState, Overloaded, Status, Tls, Unavailable
from tests.support.formulas import hard_formula
from tests.support.processes import eventually, fakes_below

UNSATISFIABLE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]


@contextlib.contextmanager
def logging_to_a_pipe(*flags, prefix=(), **environment):
    command = [*prefix, *serve_command("--workers", 1, "--metrics-listen", "127.0.0.1:0", *flags)]
    with psutil.Popen(command, stderr=subprocess.PIPE, env=os.environ | environment) as process:
        try:
            started = next(line for line in map(json.loads, process.stderr) if line["event"] == "listening")
            yield Daemon(process, started["address"], None, started)
        finally:
            process.terminate()
            assert process.wait(30) == 0


def test_a_log_reader_that_has_gone_costs_only_lines_and_grpcs_own_are_json():
    with logging_to_a_pipe(GRPC_VERBOSITY="info", GRPC_TRACE="api") as daemon, Client(daemon.address) as client:
        client.solve([[1]])
        assert any("grpc_" in json.loads(daemon.process.stderr.readline())["event"] for _ in range(20))
        daemon.process.stderr.close()
        assert all(client.solve([[1]]).status is Status.SAT for _ in range(5))
        eventually(lambda: daemon.metrics()["satfolio_lost_log_lines_total",] >= 5)


def test_a_log_reader_that_stalls_stops_neither_requests_nor_sigterm():
    with logging_to_a_pipe(GRPC_VERBOSITY="info", GRPC_TRACE="api,http") as daemon, Client(daemon.address) as client:
        while not daemon.metrics()["satfolio_lost_log_lines_total",]:
            assert all(client.solve([[1]], 10).status is Status.SAT for _ in range(20))
        assert next(line for line in map(json.loads, daemon.process.stderr) if "lost" in line["event"])["count"]
        assert all(client.solve([[1]], 10).status is Status.SAT for _ in range(20))


def test_without_descriptors_health_says_so_and_then_all_recovers():
    with (
        running_daemon("--workers", 1, prefix=["prlimit", "--nofile=64:128"]) as daemon,
        Client(daemon.address, retries=0) as client,
        grpc.insecure_channel(daemon.address) as channel,
    ):

        def is_serving():
            reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            return reply.status == reply.SERVING

        assert client.solve([[1]]).status is Status.SAT and is_serving()
        assert daemon.process.rlimit(resource.RLIMIT_NOFILE) == (128, 128)
        assert "max-queue is lowered" in daemon.log.read_text()
        usual = daemon.process.num_fds()
        for spare in range(8):  # Each step of a request fails in turn.
            daemon.process.rlimit(resource.RLIMIT_NOFILE, (usual + spare - 2, 128))
            for worker in daemon.process.children()[0].children()[: spare % 2 * 9]:
                worker.kill()
            with contextlib.suppress(Overloaded):
                client.solve(hard_formula(), 0.1)
        host, port = daemon.address.split(":")
        daemon.process.rlimit(resource.RLIMIT_NOFILE, (128, 128))
        with contextlib.ExitStack() as connections:
            for _ in range(128):
                connections.enter_context(socket.create_connection((host, port)))
            eventually(lambda: not is_serving())
            with pytest.raises(Overloaded):
                client.solve([[1]])
        eventually(is_serving)
        assert client.solve([[1]]).status is Status.SAT
        eventually(lambda: daemon.process.num_fds() <= usual)
        assert all(json.loads(line)["event"] != "internal error" for line in daemon.log.read_text().splitlines())


def test_on_a_disk_that_takes_no_more_a_proof_waits_and_the_daemon_restarts(fake_config, tmp_path):
    flags = "--state-dir", tmp_path, "--config", fake_config
    with logging_to_a_pipe(*flags) as daemon, Client(daemon.address) as client:
        job = client.submit_job([[1]], solver="hang")
        (tmp_path / f"jobs/{(proved := client.submit_job(UNSATISFIABLE, proof=True)).id}.proof").symlink_to("/dev/full")
        client.cancel_job(job)
        next(line for line in daemon.process.stderr if b"No space left" in line)
        assert client.wait_job(behind := client.submit_job([[1]])).status is Status.SAT
        assert client.job_status(proved).state is JobState.RUNNING
        (tmp_path / f"jobs/{proved.id}.proof").unlink()
        assert client.wait_job(proved, proof=(proof := io.BytesIO())).status is Status.UNSAT and proof.getvalue()
    with logging_to_a_pipe(*flags, prefix=["prlimit", "--fsize=1024"]) as daemon, Client(daemon.address) as client:
        assert client.wait_job(behind).status is client.solve([[1]]).status is Status.SAT


def test_credentials_change_without_a_restart(fake_config, tmp_path):
    def issue(authority, name, **validity):
        certificate = authority.issue_cert("127.0.0.1", **validity)
        (tmp_path / name).write_bytes(b"".join(pem.bytes() for pem in certificate.cert_chain_pems))
        certificate.private_key_pem.write_to_path(tmp_path / f"{name}.key")

    def client_of(name, authority):
        tls = Tls(tmp_path / authority, tmp_path / name, tmp_path / f"{name}.key")
        return Client(daemon.address, token=token_of(name), tls=tls, retries=0)

    old, new = trustme.CA(), trustme.CA()
    for name, authority in {"old": old, "new": new}.items():
        authority.cert_pem.write_to_path(tmp_path / name)
    (tmp_path / "trusted").write_bytes(old.cert_pem.bytes() + new.cert_pem.bytes())
    issue(old, "daemon", not_after=datetime.datetime.now(datetime.UTC) + datetime.timedelta(3))
    issue(old, "ann"), issue(new, "bob"), issue(new.create_child_ca(), "cy")
    callers = write_callers(tmp_path / "callers", "ann", "bob", "cy")
    flags = "--tls-cert", tmp_path / "daemon", "--tls-key", tmp_path / "daemon.key", "--callers", callers
    with (
        running_daemon("--config", fake_config, "--tls-client-ca", tmp_path / "trusted", *flags) as daemon,
        client_of("ann", "old") as ann,
        client_of("bob", "old") as bob,
        client_of("cy", "old") as cy,
        ThreadPoolExecutor() as threads,
    ):
        assert "daemon expires on" in daemon.log.read_text()
        assert ann.solve([[1]]).status is cy.solve([[1]]).status is Status.SAT
        running = threads.submit(bob.solve, [[1]], solver="hang")
        eventually(lambda: fakes_below(daemon.process, "hang"))
        write_callers(callers, "ann", "cy")
        with pytest.raises(AccessDenied, match="token"):
            running.result()

        callers.write_text("[broken")
        (tmp_path / "trusted").write_bytes(new.cert_pem.bytes())
        issue(new, "daemon")
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "stays in force" in daemon.log.read_text())
        with pytest.raises(AccessDenied, match="no longer trusted"):
            ann.solve([[1]])
        with client_of("cy", "new") as reconnected:
            assert cy.solve([[1]]).status is reconnected.solve([[1]]).status is Status.SAT
        with client_of("cy", "old") as outdated, pytest.raises(Unavailable, match="not from a trusted authority"):
            outdated.solve([[1]])

        issue(new, "daemon", not_after=datetime.datetime(2020, 1, 1))
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "daemon expired on 2020-01-01" in daemon.log.read_text())
