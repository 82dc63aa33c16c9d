"""The asyncio client. Files are read, and many clauses packed, outside the event loop."""

import asyncio
import functools
from collections.abc import AsyncIterator
from typing import Self

import grpc

from satfolio_client import wire
from satfolio_client.client import naming_the_cause
from satfolio_client.results import Explanation, Result
from satfolio_client.upload import Formula, Upload
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub

_FEW_CLAUSES = 1000


class AsyncClient:
    """`Client` for asyncio. Cancelling a call stops the daemon's work on it."""

    def __init__(self, address: str = wire.DEFAULT_ADDRESS) -> None:
        self._address = address
        self._channel: grpc.aio.Channel | None = None

    @functools.cached_property
    def _stub(self) -> SolverStub:
        """Made on first use, since a channel belongs to the event loop that it is made in."""
        self._channel = grpc.aio.insecure_channel(self._address, wire.CHANNEL_OPTIONS)
        return SolverStub(self._channel)

    async def solve(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        solver: str | None = None,
        relaxed: bool = False,
        variables: int = 0,
    ) -> Result:
        """See `Client.solve`."""
        upload = await _prepare(formula, timeout, solver, relaxed, variables)
        with naming_the_cause(upload, self._address):
            if (request := upload.as_one_message()) is not None:
                return wire.result_from(await self._stub.Solve(request, timeout=upload.deadline))
            call = self._stub.SolveChunked(_chunks(upload), timeout=upload.deadline)
            try:
                return wire.result_from_events([event async for event in call])
            finally:
                call.cancel()

    async def explain(self, formula: Formula, timeout: float | None = None, *, relaxed: bool = False) -> Explanation:
        """See `Client.explain`."""
        upload = await _prepare(formula, timeout, None, relaxed, 0)
        with naming_the_cause(upload, self._address):
            return wire.explanation_from(await self._stub.Explain(_chunks(upload), timeout=upload.deadline))

    async def close(self) -> None:
        if self._channel:
            await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _prepare(
    formula: Formula, timeout: float | None, solver: str | None, relaxed: bool, variables: int
) -> Upload:
    prepare = functools.partial(Upload, formula, timeout, solver, relaxed, variables)
    is_quick = isinstance(formula, bytes) or (isinstance(formula, list | tuple) and len(formula) <= _FEW_CLAUSES)
    return prepare() if is_quick else await asyncio.to_thread(prepare)


async def _chunks(upload: Upload) -> AsyncIterator[pb.Chunk]:
    chunks = upload.chunks()
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        yield chunk
