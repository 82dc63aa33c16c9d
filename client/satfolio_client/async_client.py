"""The asyncio client. Files are read, and many clauses packed, outside the event loop."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from typing import Self, Unpack

import grpc

from satfolio_client import calls
from satfolio_client.async_session import AsyncSession
from satfolio_client.async_watch import AsyncWatch
from satfolio_client.batch import Batch, Outcome, concurrency_to_fill
from satfolio_client.calls import Call, Reply
from satfolio_client.connection import Connection
from satfolio_client.errors import Unavailable
from satfolio_client.literals import Clauses
from satfolio_client.options import SolveOptions
from satfolio_client.proofs import ProofTarget
from satfolio_client.reading import Formula, OutOfTime
from satfolio_client.results import BundleHistory, Explanation, Job, Progress, Result
from satfolio_client.retries import DEFAULT_RETRIES, Retries
from satfolio_client.tls import Tls
from satfolio_client.v1 import satfolio_pb2 as pb


class AsyncClient:
    """`Client` for asyncio, with the same methods. Cancelling a call stops the daemon's work on it."""

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        tls: Tls | bool | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._connection = Connection(address, token, tls)
        self._retries = retries

    async def solve(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        proof: ProofTarget | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        **options: Unpack[SolveOptions],
    ) -> Result:
        return await self._run(calls.Solve(formula, timeout, options, proof, on_progress))

    async def solve_many(
        self,
        formulas: Iterable[Formula],
        timeout: float | None = None,
        *,
        concurrency: int | None = None,
        **options: Unpack[SolveOptions],
    ) -> AsyncIterator[Outcome]:
        if not concurrency:
            workers = await self._run(calls.workers())
            concurrency = concurrency_to_fill(len(self._connection.addresses), workers, options)
        with Batch(formulas, timeout, options, concurrency, lambda call: asyncio.create_task(self._run(call))) as batch:
            while running := batch.refill():
                ended, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for outcome in batch.outcomes(ended):
                    yield outcome

    async def explain(
        self, formula: Formula, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> Explanation:
        return await self._run(calls.explain(formula, timeout, options))

    def session(self, bootstrap_with: Clauses | None = None, timeout: float | None = None) -> AsyncSession:
        return AsyncSession(self._connection, self._retries, bootstrap_with, timeout)

    async def submit_job(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        key: str | None = None,
        proof: bool = False,
        **options: Unpack[SolveOptions],
    ) -> Job:
        return await self._run(calls.submit_job(formula, timeout, key, proof, options))

    async def job_status(self, job: Job | str) -> Job:
        return await self._run(calls.about_job("Get", job))

    async def wait_job(self, job: Job | str, *, proof: ProofTarget | None = None) -> Result:
        return await self._run(calls.WaitForJob(job, proof))

    async def cancel_job(self, job: Job | str) -> Job:
        return await self._run(calls.about_job("Cancel", job))

    async def list_jobs(self) -> list[Job]:
        return await self._run(calls.list_jobs())

    async def push_bundle(self, bundle: str | os.PathLike[str] | bytes) -> BundleHistory:
        return await self._run(calls.push_bundle(bundle))

    async def list_bundles(self) -> BundleHistory:
        return await self._run(calls.list_bundles())

    async def rollback_bundle(self) -> BundleHistory:
        return await self._run(calls.rollback_bundle())

    async def close(self) -> None:
        for channel in self._connection.close(asyncio.get_running_loop()):
            await channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, call: Call[Reply]) -> Reply:
        retries = Retries(self._retries * call.retries_factor, call.timeout)
        with call:
            try:
                if call.prepares_quickly:
                    call.prepare()
                else:
                    await asyncio.to_thread(call.prepare)
                while True:
                    try:
                        return await self._attempt(call, retries)
                    except (grpc.RpcError, Unavailable) as error:
                        await asyncio.sleep(call.pause_after(self._connection.failure(error), retries))
            except OutOfTime:
                return call.reply_without_formula()

    async def _attempt(self, call: Call[Reply], retries: Retries) -> Reply:
        if self._connection.needs_lookup:
            await asyncio.to_thread(self._connection.look_up)
        method = self._connection.method(call.service, call.method, asyncio.get_running_loop())
        request = call.begin(retries)
        request = _read_in_threads(request) if isinstance(request, Iterator) else request
        reply = method(request, timeout=call.deadline, metadata=self._connection.metadata)
        try:
            async with AsyncWatch(reply).waiting(retries if call.streams_reply else None) as heard:
                if call.streams_reply:
                    async for message in reply:
                        call.take(message)
                        heard()
                else:
                    call.take(await reply)
        finally:
            reply.cancel()
        return call.reply()


async def _read_in_threads(chunks: Iterator[pb.Chunk]) -> AsyncIterator[pb.Chunk]:
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        yield chunk
