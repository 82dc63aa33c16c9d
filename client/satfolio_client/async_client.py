"""The asyncio client. Files are read, and many clauses packed, outside the event loop."""

import asyncio
import functools
import itertools
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from typing import Self, Unpack

import grpc

from satfolio_client import calls
from satfolio_client.async_session import AsyncSession
from satfolio_client.calls import Call, Reply
from satfolio_client.connection import DEFAULT_ADDRESS, Connection, Tls, address_list
from satfolio_client.errors import SatfolioError
from satfolio_client.literals import Clauses
from satfolio_client.options import SolveOptions, reusable
from satfolio_client.proofs import ProofTarget
from satfolio_client.results import BundleHistory, Explanation, Job, Progress, Result
from satfolio_client.retries import DEFAULT_RETRIES, Retries
from satfolio_client.upload import Formula
from satfolio_client.v1 import satfolio_pb2 as pb

_FEW_CLAUSES = 1000


class AsyncClient:
    """`Client` for asyncio, with the same methods. Cancelling a call stops the daemon's work on it."""

    def __init__(
        self,
        address: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        token: str | None = None,
        tls: Tls | bool | None = None,
        retries: int = DEFAULT_RETRIES,
    ) -> None:
        self._connection = Connection(grpc.aio, address_list(address), token, tls)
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
        return await self._run(await _prepared(calls.solve, formula, timeout, proof, on_progress, options))

    async def solve_many(
        self,
        formulas: Iterable[Formula],
        timeout: float | None = None,
        *,
        concurrency: int | None = None,
        **options: Unpack[SolveOptions],
    ) -> AsyncIterator[tuple[int, Result | SatfolioError | OSError]]:
        options, remaining = reusable(options), enumerate(formulas)
        concurrency = concurrency or self._connection.filling(await self._run(calls.workers()), options.get("cores", 1))

        async def solve(position: int, formula: Formula) -> tuple[int, Result | SatfolioError | OSError]:
            try:
                return position, await self.solve(formula, timeout, **options)
            except (SatfolioError, OSError) as error:
                return position, error

        running: set[asyncio.Task[tuple[int, Result | SatfolioError | OSError]]] = set()
        try:
            while True:
                running |= {
                    asyncio.create_task(solve(*n)) for n in itertools.islice(remaining, concurrency - len(running))
                }
                if not running:
                    return
                ended, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in ended:
                    yield task.result()
        finally:
            for task in running:
                task.cancel()

    async def explain(
        self, formula: Formula, timeout: float | None = None, **options: Unpack[SolveOptions]
    ) -> Explanation:
        return await self._run(await _prepared(calls.explain, formula, timeout, options))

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
        return await self._run(await _prepared(calls.submit_job, formula, timeout, key, proof, options))

    async def job_status(self, job: Job | str) -> Job:
        return await self._run(calls.about_job("Get", job))

    async def wait_job(self, job: Job | str, *, proof: ProofTarget | None = None) -> Result:
        return await self._run(calls.wait_job(job, proof))

    async def cancel_job(self, job: Job | str) -> Job:
        return await self._run(calls.about_job("Cancel", job))

    async def list_jobs(self) -> list[Job]:
        return await self._run(calls.list_jobs())

    async def push_bundle(self, bundle: str | os.PathLike[str] | bytes) -> BundleHistory:
        return await self._run(await _prepared(calls.push_bundle, bundle))

    async def list_bundles(self) -> BundleHistory:
        return await self._run(calls.list_bundles())

    async def rollback_bundle(self) -> BundleHistory:
        return await self._run(calls.rollback_bundle())

    async def close(self) -> None:
        for channel in self._connection.close():
            await channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, call: Call[Reply]) -> Reply:
        connection, retries = self._connection, Retries(self._retries * call.retries_factor, call.timeout)
        with call:
            while True:
                method, request = connection.method(call.service, call.method), call.begin(retries)
                request = _read_in_threads(request) if isinstance(request, Iterator) else request
                reply = method(request, timeout=call.deadline, metadata=connection.metadata)
                try:
                    if call.streams_reply:
                        async for message in reply:
                            call.take(message)
                    else:
                        call.take(await reply)
                    return call.reply()
                except grpc.RpcError as error:
                    await asyncio.sleep(call.pause_after(error, connection.addresses, retries))
                finally:
                    reply.cancel()


async def _prepared(make: Callable[..., Call[Reply]], formula: object, *arguments: object) -> Call[Reply]:
    prepare = functools.partial(make, formula, *arguments)
    is_quick = isinstance(formula, bytes) or (isinstance(formula, list | tuple) and len(formula) <= _FEW_CLAUSES)
    return prepare() if is_quick else await asyncio.to_thread(prepare)


async def _read_in_threads(chunks: Iterator[pb.Chunk]) -> AsyncIterator[pb.Chunk]:
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        yield chunk
