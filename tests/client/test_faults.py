"""Refusals that arrive in the middle of an upload, and a daemon that freezes."""

import asyncio
import io
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import AsyncClient, Client, LimitExceeded, Unavailable, retries
from satfolio_client.codes import RETRY_HINT
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1 import satfolio_pb2_grpc as stubs

LARGE = b"1 0\n" * 2_000_000


@pytest.fixture(scope="module")
def small_daemon():
    with running_daemon("--max-upload", "1M", "--workers", 1) as daemon:
        yield daemon


def test_a_refusal_in_mid_upload_keeps_its_cause(small_daemon):
    async def refused():
        async with AsyncClient(small_daemon.address, retries=0) as client:
            session = client.session([[1] * 1_500_000])
            for _ in range(15):
                for call in (client.solve(LARGE), client.explain(LARGE), session.solve()):
                    with pytest.raises(LimitExceeded, match="max-upload"):
                        await call

    asyncio.run(refused())


def test_overload_in_mid_upload_is_retried_and_an_early_answer_is_kept():
    class Mock(stubs.SolverServicer):
        calls = 0

        def SolveChunked(self, chunks, context):
            next(chunks)
            self.calls += 1
            if self.calls % 2:
                context.set_trailing_metadata([(RETRY_HINT, "1")])
                context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "no room")
            yield pb.SolveEvent(result=pb.SolveResponse(status=pb.STATUS_UNKNOWN, reason=pb.REASON_TIMEOUT))

    async def solve():
        async with AsyncClient(f"127.0.0.1:{port}", retries=1) as client:
            return {(await client.solve(LARGE)).status.name for _ in range(12)}

    server = grpc.server(ThreadPoolExecutor(2))
    stubs.add_SolverServicer_to_server(mock := Mock(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        assert asyncio.run(solve()) == {"UNKNOWN"} and mock.calls == 24
    finally:
        server.stop(None)


def test_a_frozen_daemon_is_given_up_soon_after_the_timeout(small_daemon, monkeypatch):
    async def ask():
        async with AsyncClient(small_daemon.address) as client, client.session([[1]]) as session:
            with Client(small_daemon.address) as blocking, blocking.session([[1]]) as blocking_session:
                assert await session.solve() and blocking_session.solve()
                small_daemon.process.suspend()
                try:
                    errors = await asyncio.gather(
                        session.solve(timeout=0.1),
                        client.solve([[1]], 0.1, proof=io.BytesIO()),
                        asyncio.to_thread(blocking_session.solve, timeout=0.1),
                        asyncio.to_thread(blocking.solve, [[1]], 0.1, proof=io.BytesIO()),
                        return_exceptions=True,
                    )
                finally:
                    small_daemon.process.resume()
                assert [(type(error), str(error)) for error in errors] == [(Unavailable, retries.SILENT)] * 4
                assert await session.solve() and blocking_session.solve()

    monkeypatch.setattr(retries, "_SILENCE_PAST_TIMEOUT", 0.1)
    asyncio.run(ask())
