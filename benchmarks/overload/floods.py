"""One caller floods a daemon of one worker, in each of several ways. What does another caller get?"""

import asyncio
import contextlib
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

import grpc
import numpy as np

from benchmarks.daemon import token_of, write_callers
from benchmarks.overload.measuring import easy_times, free_share_of_core, one_worker
from satfolio_client import AsyncClient, Overloaded, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub
from tests.support.formulas import dimacs, hard_formula

_HARD = dimacs(hard_formula())
_MAX_JOBS = 300
_PADDED = b"1 0" + b" " * (4 << 20)
"""It needs more room than the trickling upload leaves."""


async def nothing(client: AsyncClient, address: str, ready: asyncio.Event) -> None:
    ready.set()


async def hard_requests(client: AsyncClient, address: str, ready: asyncio.Event) -> None:
    async def keep_asking() -> None:
        while True:
            try:
                await client.solve(_HARD)
            except Overloaded as error:
                await asyncio.sleep(error.retry_after)

    asyncio.get_running_loop().call_later(1, ready.set)
    await asyncio.gather(*(keep_asking() for _ in range(300)))


async def idle_sessions(client: AsyncClient, address: str, ready: asyncio.Event) -> None:
    async with contextlib.AsyncExitStack() as sessions:
        for _ in range(1025):
            await (await sessions.enter_async_context(client.session([[1]]))).solve()
        ready.set()
        await asyncio.Event().wait()


async def trickling_upload(client: AsyncClient, address: str, ready: asyncio.Event) -> None:
    async def chunks() -> AsyncIterator[pb.Chunk]:
        yield pb.Chunk(options=pb.Options())
        for _ in range(255):
            yield pb.Chunk(data=b" " * (1 << 20))
        while True:
            await asyncio.sleep(1)
            ready.set()
            yield pb.Chunk(data=b" ")

    async with grpc.aio.insecure_channel(address) as channel:
        metadata = [("authorization", f"Bearer {token_of('greedy')}")]
        await SolverStub(channel).SolveChunked(chunks(), metadata=metadata).read()


async def jobs(client: AsyncClient, address: str, ready: asyncio.Event) -> None:
    while True:
        try:
            await client.submit_job(_HARD)
        except Overloaded:
            ready.set()
            await asyncio.sleep(0.05)


FLOODS = {flood.__name__: flood for flood in (nothing, hard_requests, idle_sessions, trickling_upload, jobs)}


async def measure(flood: str, seconds: float) -> dict:
    """The other caller asks for 0.6 s of work at a time: in turn as a request, and as a job."""
    with tempfile.TemporaryDirectory() as state:
        flags = "--callers", write_callers(Path(state, "callers"), "greedy", "other"), "--max-jobs", _MAX_JOBS
        with one_worker("--memory-total", "1G", "--state-dir", state, *flags) as daemon:
            greedy, other = (AsyncClient(daemon.address, token=token_of(n), retries=0) for n in ("greedy", "other"))
            async with greedy, other:
                unfetched = await other.submit_job([[1]])
                flooding = asyncio.create_task(FLOODS[flood](greedy, daemon.address, ready := asyncio.Event()))
                await ready.wait()
                easy, rate = await asyncio.gather(easy_times(other, seconds), _answers_a_second(other, seconds))
                assert (await other.wait_job(unfetched)).status is Status.SAT
                flooding.cancel()
                with contextlib.suppress(asyncio.CancelledError):
                    await flooding
    p99, most = (round(1000 * value, 1) for value in np.quantile(easy, (0.99, 1)).tolist())
    figures = {"answers_a_second": round(rate, 3), "easy_p99_ms": p99, "easy_most_ms": most}
    return {"flood": flood, **figures, "free_share_of_core": free_share_of_core()}


async def _answers_a_second(client: AsyncClient, seconds: float) -> float:
    started, answers = time.monotonic(), 0
    while time.monotonic() - started < seconds:
        answers += (await client.solve(_PADDED, solver="slow")).status is Status.SAT
        answers += (await client.wait_job(await client.submit_job(_PADDED, solver="slow"))).status is Status.SAT
    return answers / (time.monotonic() - started)
