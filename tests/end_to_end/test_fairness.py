"""One caller takes all that it can, and another is served nonetheless."""

import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from benchmarks.daemon import running_daemon, token_of, write_callers
from satfolio_client import Client, JobState, Overloaded, Reason, Stage, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.processes import eventually, fake_holding_memory


@pytest.fixture(scope="module")
def shared(fake_config, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    flags = "--workers", 1, "--max-queue", 11, "--memory-total", "256M", "--max-jobs", 6, "--state-dir", folder
    callers = "--callers", write_callers(folder / "callers", "greedy", "modest")
    with running_daemon("--config", fake_config, "--metrics-listen", "127.0.0.1:0", *flags, *callers) as daemon:
        yield daemon


@pytest.fixture
def clients(shared):
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(Client(shared.address, token=token_of(n), retries=0)) for n in ("greedy", "modest")]
    eventually(lambda: not shared.metrics()["satfolio_queue_bytes",])


def test_overload_answers_some_and_refuses_others_with_a_hint(shared, clients):
    with ThreadPoolExecutor(12) as threads:
        calls = [threads.submit(clients[0].solve, [[1]], 2, solver="doze") for _ in range(12)]
    refusals = [call.exception() for call in calls if call.exception()]
    assert any(call.result().status is Status.SAT for call in calls if not call.exception())
    assert refusals and all(isinstance(e, Overloaded) and "for a core" in str(e) and e.retry_after for e in refusals)
    lines = map(json.loads, shared.log.read_text().splitlines())
    assert {line["caller"] for line in lines if line["event"] == "refused"} == {"greedy"}


def test_idle_sessions_give_up_a_place_and_go_on_later(shared, clients):
    greedy, modest = clients
    with Client(shared.address, token=token_of("greedy")) as patient, contextlib.ExitStack() as stack:
        sessions = [stack.enter_context(patient.session([[1]])) for _ in range(12)]
        assert all(session.solve() for session in sessions)
        with pytest.raises(Overloaded, match="max-queue"):
            greedy.solve([[1]])
        assert modest.solve([[1]]).status is Status.SAT
        assert [session.solve([-1]) for session in sessions] == [False] * 12


def test_an_upload_that_fills_the_room_holds_up_only_its_own_caller(shared, clients):
    (greedy, modest), release = clients, threading.Event()
    large = b"1 0" + b" " * (20 << 20)

    def trickling():
        yield pb.Chunk(options=pb.Options())
        yield from [pb.Chunk(data=b" " * (1 << 20))] * 64
        release.wait(60)

    with grpc.insecure_channel(shared.address) as channel:
        metadata = [("authorization", f"Bearer {token_of('greedy')}")]
        call = SolverStub(channel).SolveChunked(trickling(), metadata=metadata)
        eventually(lambda: shared.metrics()["satfolio_queue_bytes",] == 64 << 20)
        with pytest.raises(Overloaded, match="hold the memory"):
            greedy.solve(large)
        assert modest.solve(large).status is Status.SAT
        put_off = greedy.submit_job([[1]])
        eventually(lambda: "job put off" in shared.log.read_text())
        assert modest.wait_job(modest.submit_job([[1]])).status is Status.SAT
        call.cancel()
        release.set()
    assert greedy.wait_job(put_off).status is Status.SAT and greedy.job_status(put_off).attempts == 1


def test_of_two_large_solvers_that_do_not_fit_the_newer_waits_and_its_trace_says_so(shared, clients):
    with ThreadPoolExecutor() as threads:
        first = threads.submit(clients[0].solve, [[1]], solver="hold_memory")
        (process,) = fake_holding_memory(shared.process)
        eventually(lambda: sum(process.cpu_times()[:2]) > 0.5)
        second = clients[1].solve([[1]], solver="hold_memory")
    assert first.result().status is second.status is Status.SAT
    assert "evicted" in second.trace[-1].detail and not any(step.detail for step in first.result().trace)


def test_a_flood_of_jobs_neither_blocks_another_callers_nor_drops_its_results(clients):
    greedy, modest = clients
    modest.wait_job(unfetched := modest.submit_job([[-1]]))
    for _ in range(8):
        greedy.wait_job(greedy.submit_job([[1]]))
    flood = []
    with pytest.raises(Overloaded, match="max-jobs"):
        while True:
            flood.append(greedy.submit_job([[1]], solver="hang"))
    assert modest.wait_job(unfetched).assignment == [-1]

    # Its timeout counts only its half of the core.
    result = modest.wait_job(modest.submit_job([[1]], 0.6, solver="hang"))
    assert result.reason is Reason.TIMEOUT and result.seconds > 0.8
    assert sum(step.seconds for step in result.trace if step.stage is not Stage.QUEUE) > 0.55
    assert {greedy.cancel_job(job).state for job in flood} == {JobState.CANCELLED}
