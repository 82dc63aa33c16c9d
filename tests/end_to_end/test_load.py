import gzip
import json
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, LimitExceeded, NotPossible, Overloaded, Reason, Stage, Status, Unavailable
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.formulas import hard_formula
from tests.support.processes import eventually, fakes_below, satfolio


@pytest.fixture(scope="module")
def small(fake_config):
    flags = "--workers", 1, "--max-queue", 1, "--stall-timeout", 0.3, "--metrics-listen", "127.0.0.1:0"
    with running_daemon("--config", fake_config, *flags) as daemon:
        yield daemon


def test_an_easy_request_passes_a_hard_one_which_then_goes_on(small):
    with Client(small.address) as client, ThreadPoolExecutor() as threads:
        slow = threads.submit(client.solve, [[1]], solver="slow")
        (process,) = eventually(lambda: fakes_below(small.process, "slow"))
        easy = client.solve([[1]])
        assert easy.status is Status.SAT and process.is_running() and not slow.done()
        assert slow.result().status is Status.SAT
    assert [step.stage for step in slow.result().trace][-2:] == [Stage.QUEUE, Stage.SOLVE]


def test_a_full_queue_refuses_with_a_hint_that_the_client_honours(small):
    with Client(small.address) as client, ThreadPoolExecutor() as threads:
        hard = [threads.submit(client.solve, hard_formula(), 1) for _ in range(2)]
        eventually(lambda: small.metrics()["satfolio_requests_held",] == 2)
        with pytest.raises(Overloaded, match="max-queue") as caught:
            Client(small.address, retries=0).solve([[1]])
        assert 0.1 <= caught.value.retry_after <= 5
        assert client.solve(clause for clause in [[1], [-2]] * 200_000).assignment == [1, -2]
        assert {future.result().reason for future in hard} == {Reason.TIMEOUT}


def test_a_stalled_upload_and_a_bomb_are_refused(small):
    release = threading.Event()

    def stalling():
        yield from (pb.Chunk(options=pb.Options()), pb.Chunk(data=b"1 0"))
        release.wait(60)

    with grpc.insecure_channel(small.address) as channel, pytest.raises(grpc.RpcError, match="stall-timeout"):
        list(SolverStub(channel).SolveChunked(stalling()))
    release.set()
    with Client(small.address) as client:
        with pytest.raises(LimitExceeded, match="max-expansion"):
            client.solve(zlib.compress(b" " * (8 << 20), wbits=31) * 1000)
        with pytest.raises(LimitExceeded, match="max-variables"):
            client.solve(b"p cnf 99999999999 99999999999\n")
        with pytest.raises(NotPossible, match="--state-dir"):
            client.submit_job([[1]])


def test_metrics_and_request_ids(small):
    before = small.metrics()
    with Client(small.address) as client, grpc.insecure_channel(small.address) as channel:
        result = client.solve([[1]])
        client.solve([[1]], solver="crash")
        named = SolverStub(channel).Solve(pb.SolveRequest(formula=b"0"), metadata=[("x-request-id", "mine-1")])
    after = small.metrics()
    grown = {key for key in after if after[key] > before.get(key, 0)}
    assert grown >= {
        ("satfolio_results_total", "", "SAT"),
        ("satfolio_results_total", "SOLVERS_FAILED", "UNKNOWN"),
        ("satfolio_solver_picks_total", result.solver),
        ("satfolio_solver_failures_total", "CRASHED", "crash"),
        ("satfolio_stage_seconds_count", "parse"),
    }
    assert after["satfolio_active_bundle", result.bundle] == 1
    logged = {line.get("request_id"): line for line in map(json.loads, small.log.read_text().splitlines())}
    assert (logged[result.request_id]["status"], logged[named.request_id]["status"]) == ("SAT", "UNSAT")
    assert named.request_id == "mine-1"


def test_sigterm_turns_health_and_drains(fake_config):
    with (
        running_daemon("--config", fake_config, "--drain-timeout", 60) as daemon,
        Client(daemon.address, retries=0) as client,
        ThreadPoolExecutor() as threads,
    ):
        (idle := client.session([[1]])).solve()
        running = threads.submit(client.solve, [[1]], 2.5, solver="hang")
        eventually(lambda: fakes_below(daemon.process, "hang"))
        daemon.process.terminate()
        eventually(lambda: "stopping" in daemon.log.read_text())
        with pytest.raises(Unavailable, match="shutting down"):
            client.solve([[1]])
        health = satfolio("health", "--server", daemon.address)
        assert (health.returncode, health.stdout) == (1, "NOT_SERVING\n")
        assert running.result().reason is Reason.TIMEOUT
        assert daemon.process.wait(30) == 0
        idle.delete()


def test_replicas_share_the_calls_and_stand_in_for_each_other(daemon, fake_config):
    with running_daemon("--config", fake_config) as other, Client([other.address, daemon.address]) as client:
        eventually(lambda: client.solve([[1]]).request_id in other.log.read_text())
        eventually(lambda: client.solve([[1]]).request_id in daemon.log.read_text())
        sessions = [client.session([[1, 2], [-1]]) for _ in range(2)]
        assert all(session.solve() for session in sessions)
        with ThreadPoolExecutor() as threads:
            running = [threads.submit(client.solve, [[1]], solver="slow") for _ in range(2)]
            eventually(lambda: fakes_below(other.process, "slow"))
            other.process.kill()
            assert [future.result().status for future in running] == [Status.SAT] * 2
        assert [(session.solve([-2]), session.get_core()) for session in sessions] == [(False, [-2])] * 2


def test_the_sample_is_bounded_and_holds_no_comment(tmp_path):
    with running_daemon("--sample-dir", tmp_path, "--sample-count", 3) as daemon, Client(daemon.address) as client:
        for _ in range(40):
            client.solve(b"c confidential\n10 -20 0\n")
        eventually(lambda: [path.name[0] for path in tmp_path.iterdir()] == ["s"] * 3)
    assert {gzip.decompress(path.read_bytes()) for path in tmp_path.iterdir()} == {b"p cnf 2 1\n1 -2 0\n"}
