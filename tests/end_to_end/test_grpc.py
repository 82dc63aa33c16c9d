"""The wire contract, as a client in another language meets it."""

import contextlib
import json
import struct
import threading
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from benchmarks.daemon import running_daemon
from satfolio_client import Client, InvalidInput, LimitExceeded, Overloaded, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.processes import eventually, satfolio

OPTIONS, DATA = pb.Chunk(options=pb.Options()), pb.Chunk(data=b"1 0\n")


@pytest.fixture
def channel(daemon):
    with grpc.insecure_channel(daemon.address) as channel:
        yield channel


def test_health_and_reflection(channel):
    for service in ("", "satfolio.v1.Solver"):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == reply.SERVING
    database = ProtoReflectionDescriptorDatabase(channel)
    assert "satfolio.v1.Solver" in database.get_services()
    assert database.FindFileContainingSymbol("satfolio.v1.Solver").package == "satfolio.v1"


def test_flat_literals(channel):
    options = pb.Options(encoding=pb.ENCODING_LITERALS, variables=12)
    reply = SolverStub(channel).Solve(pb.SolveRequest(options=options, formula=struct.pack("<4i", 2, 0, 9, 0)))
    assert (reply.status, reply.variables, reply.assignment) == (pb.STATUS_SAT, 12, b"\x02\x01")
    assert len(reply.bundle) == 64


@pytest.mark.parametrize(
    ("options", "formula", "message"),
    [
        (pb.Options(encoding=pb.ENCODING_LITERALS), b"\x01\0\0", "multiple of 4"),
        (pb.Options(encoding=pb.ENCODING_LITERALS), b"\x01\0\0\0", "does not end with 0"),
        (pb.Options(encoding=7), b"1 0", "no encoding 7"),
        (pb.Options(timeout_seconds=float("nan")), b"1 0", "timeout"),
        (pb.Options(solver="oracle"), b"1 0", "no solver 'oracle'; there are kissat"),
    ],
)
def test_bad_requests(channel, options, formula, message):
    with pytest.raises(grpc.RpcError, match=message) as caught:
        SolverStub(channel).Solve(pb.SolveRequest(options=options, formula=formula))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([OPTIONS, DATA], "without stating its size"),
        ([OPTIONS, DATA, pb.Chunk(size=8)], "states 8 bytes, but 4 arrived"),
        ([DATA, pb.Chunk(size=4)], "begin with its options"),
        ([], "begin with its options"),
    ],
)
def test_a_cut_upload_is_never_solved(channel, chunks, message):
    with pytest.raises(grpc.RpcError, match=message) as caught:
        list(SolverStub(channel).SolveChunked(iter(chunks)))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def stalled(release, *chunks):
    yield from chunks
    release.wait(60)


def test_the_deadline_covers_a_stalled_upload(channel):
    release = threading.Event()
    (event,) = SolverStub(channel).SolveChunked(stalled(release, pb.Chunk(options={"timeout_seconds": 0.1}), DATA))
    release.set()
    assert (event.result.reason, event.result.trace[-1].stage) == (pb.REASON_TIMEOUT, pb.STAGE_UPLOAD)


def test_a_large_assignment_fits_the_default_message_limit(channel):
    data = b"50000000 0"
    *parts, last = SolverStub(channel).SolveChunked(iter([OPTIONS, pb.Chunk(data=data), pb.Chunk(size=len(data))]))
    assert last.result.variables == 50_000_000
    assert b"".join(part.assignment for part in parts) == bytes(6_249_999) + b"\x80"


def test_limits_and_overload_are_told_apart():
    flags = "--workers", 1, "--memory-total", "110M", "--memory-limit", "99M", "--max-upload", "10M"
    with running_daemon(*flags, "--max-timeout", 50) as daemon, Client(daemon.address) as client:
        with pytest.raises(LimitExceeded, match="larger than 10M"):
            client.solve(b" " * (11 << 20))
        with grpc.insecure_channel(daemon.address) as channel:
            release, hoard = threading.Event(), [OPTIONS, *[pb.Chunk(data=b" " * (1 << 20))] * 9]
            call = SolverStub(channel).SolveChunked(stalled(release, *hoard))
            eventually(lambda: held_bytes(daemon.process.pid) == 9 << 20)
            with pytest.raises(Overloaded, match="try again"), Client(daemon.address, retries=0) as impatient:
                impatient.solve(b"1 0" + b" " * (3 << 20))
            call.cancel()
            release.set()
            eventually(lambda: held_bytes(daemon.process.pid) == 0)
        result = client.solve(b"1 0" + b" " * (3 << 20), timeout=100)
        assert result.status is Status.SAT and "cut to 50 s" in result.warnings[0]


def held_bytes(pid):
    total = 0
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += link.stat().st_size * ("memfd:satfolio" in str(link.readlink()))
    return total


def test_logs_are_json_and_never_quote_a_formula(daemon, client):
    with pytest.raises(InvalidInput, match="top_secret"):
        client.solve(b"top_secret 0")
    client.solve([[1]])
    text = daemon.log.read_text()
    assert "top_secret" not in text
    assert json.loads(text.splitlines()[-1]).items() >= {"event": "answered", "status": "SAT"}.items()


def test_two_daemons_cannot_share_a_port(daemon):
    second = satfolio("serve", "--listen", daemon.address)
    assert second.returncode == 1 and "the port is taken" in second.stderr
