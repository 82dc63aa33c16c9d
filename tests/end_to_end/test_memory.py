"""A daemon with little memory counts it truly, and spends it on what is dearest."""

import io
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, LimitExceeded, Overloaded, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from satfolio_server.text.sizes import MIB
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import eventually, fake_holding_memory, importing_first, satfolio

ROOM = 64 * MIB


@pytest.fixture(scope="module")
def tight(fake_config, tmp_path_factory):
    portfolio = ranked_portfolio(["hold_memory", "hang"], cutoff=0.3, groups=("size",))
    bundle = write_bundle(tmp_path_factory.mktemp("tight") / "bundle", portfolio)
    flags = "--workers", 1, "--memory-total", "256M", "--bundle", bundle, "--metrics-listen", "127.0.0.1:0"
    with running_daemon("--config", fake_config, *flags) as daemon:
        yield daemon


@pytest.fixture
def client(tight):
    with Client(tight.address, retries=0) as client:
        yield client
    eventually(lambda: not tight.metrics()["satfolio_queue_bytes",])


def test_a_large_solver_outlasts_its_rival_and_a_sessions_query(tight, client):
    with client.session([[1]]) as session, ThreadPoolExecutor() as threads:
        assert session.solve()
        solving = threads.submit(client.solve, [[1]])
        fake_holding_memory(tight.process)
        assert session.solve([-1]) is False
        result = solving.result()
    assert result.solver == "hold_memory" and "hang" in [step.name for step in result.trace]
    assert not any(step.detail for step in result.trace) and not tight.metrics()["satfolio_evictions_total",]


def test_a_lone_upload_is_served_or_past_a_limit_but_never_put_off(client):
    clause = b"1 -2 3 0" + b" " * 24
    assert client.solve(clause * (ROOM // 40), solver="descent").status is Status.SAT
    with pytest.raises(LimitExceeded, match="memory-total"):
        client.solve(b" " * (ROOM + 1))


def test_a_finished_proof_is_kept_beside_an_upload(tight, client):
    release = threading.Event()

    def stalling():
        yield pb.Chunk(options=pb.Options())
        yield from [pb.Chunk(data=b" " * (MIB - 64))] * 64
        release.wait(60)

    holes = range(6)
    pigeonhole = [[6 * p + h + 1 for h in holes] for p in range(7)]
    pigeonhole += [[-(6 * p + h + 1), -(6 * q + h + 1)] for h in holes for p in range(7) for q in range(p)]
    with grpc.insecure_channel(tight.address) as channel:
        call = SolverStub(channel).SolveChunked(stalling())
        eventually(lambda: tight.metrics()["satfolio_queue_bytes",] == ROOM - 4096)
        assert client.solve(pigeonhole, solver="kissat", proof=(proof := io.BytesIO())).status is Status.UNSAT
        assert len(proof.getvalue()) > 4096
        call.cancel()
        release.set()


@pytest.mark.parametrize("is_unary", [False, True])
def test_unread_replies_are_counted(tight, client, is_unary):
    formula, options = b"p cnf 134217728 1\n1 0\n", pb.Options(solver="kissat")
    before = tight.process.memory_info().rss
    # Without probing, the window stays small, so gRPC does not take the reply off the daemon's hands.
    with grpc.insecure_channel(tight.address, [("grpc.http2.bdp_probe", 0)]) as channel:
        stub, calls = SolverStub(channel), []
        for _ in range(12):
            chunks = [pb.Chunk(options=options), pb.Chunk(data=formula), pb.Chunk(size=len(formula))]
            if is_unary:
                solve = channel.unary_stream("/satfolio.v1.Solver/Solve", pb.SolveRequest.SerializeToString)
                calls.append(solve(pb.SolveRequest(options=options, formula=formula)))
            else:
                calls.append(stub.SolveChunked(iter(chunks)))
        eventually(lambda: tight.metrics()["satfolio_queue_bytes",] >= 48 * MIB)
        with pytest.raises(Overloaded):
            client.solve(formula, solver="kissat")
        assert tight.process.memory_info().rss - before < 3 * ROOM
        for call in calls:
            call.cancel()


def test_the_limit_holds_where_the_kernel_does_not_apply_it(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import resource\nresource.prlimit = lambda *_: None\n")
    chain = "".join(f"{v} -{v + 1} {v + 2} 0\n" for v in range(1, 400_000))
    flags = "--solver", "cadical", "--memory-limit", "48M", "--json"
    environment = os.environ | {"PYTHONPATH": importing_first(tmp_path)}
    output = satfolio("solve", "-", *flags, text=chain, env=environment).stdout
    assert "OUT_OF_MEMORY" in output and "measured memory" in output
