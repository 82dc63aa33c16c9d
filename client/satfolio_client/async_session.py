"""`Session` for asyncio. Only the methods that need an answer are awaited."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any, NamedTuple, Self, cast

import grpc

from satfolio_client import forks
from satfolio_client.async_watch import AsyncWatch
from satfolio_client.errors import Unavailable
from satfolio_client.retries import Retries
from satfolio_client.session_queries import Dialogue, Query, SessionQueries, Value, checked_projection
from satfolio_client.v1 import satfolio_pb2 as pb


class _Stream(NamedTuple):
    call: Any
    watch: AsyncWatch
    loop: asyncio.AbstractEventLoop


class AsyncSession(SessionQueries):
    """For one task at a time. In place of `interrupt`, cancel the task: the daemon stops, and the session can go on."""

    _stream: _Stream | None

    async def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        return bool(await self._hold(self._search(assumptions, timeout, is_limited=False)))

    async def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        return await self._hold(self._search(assumptions, timeout, is_limited=True))

    async def enum_models(
        self, assumptions: Iterable[int] = (), projection: Iterable[int] = ()
    ) -> AsyncIterator[list[int]]:
        assumptions, projection = list(assumptions), checked_projection(projection)
        while await self.solve(assumptions):
            yield self._block_model(projection)

    async def propagate(self, assumptions: Iterable[int] = (), phase_saving: int = 0) -> tuple[bool, list[int]]:
        return await self._hold(self._propagate(assumptions, phase_saving))

    async def flip_bits(
        self, assumptions: Iterable[int] = (), preferences: Mapping[int, int] | None = None, budget: int = 100_000
    ) -> tuple[list[int], int] | tuple[None, None]:
        return await self._hold(self._flip_bits(assumptions, preferences, budget))

    async def get_proof(self) -> list[str]:
        return await self._hold(self._prove())

    def delete(self) -> None:
        if self._stream and forks.is_safe():
            with contextlib.suppress(RuntimeError):  # The stream's event loop is closed.
                self._stream.call.cancel()
        self._stream = self._sent = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.delete()

    async def _hold(self, dialogue: Dialogue[Value]) -> Value:
        with self._alone():
            try:
                query = next(dialogue)
                while True:
                    query = dialogue.send(await self._exchange(query))
            except StopIteration as end:
                return cast(Value, end.value)

    async def _exchange(self, query: Query) -> list[pb.SolveEvent]:
        while True:
            try:
                return await _ask(await self._open_stream(), self._messages(query), query.retries)
            except BaseException as error:
                self.delete()
                if not isinstance(error, grpc.RpcError | Unavailable):
                    raise
                await asyncio.sleep(query.retries.pause_after(self._connection.failure(error)))

    async def _open_stream(self) -> _Stream:
        """A stream works only on the event loop that opened it. On another, the session goes on from its clauses."""
        loop = asyncio.get_running_loop()
        if not self._stream or self._stream.loop is not loop:
            self.delete()
            if self._connection.needs_lookup:
                await asyncio.to_thread(self._connection.look_up)
            method = self._connection.method("Solver", "Session", loop)
            call = method(metadata=self._connection.metadata)
            self._stream = _Stream(call, AsyncWatch(call), loop)
        return self._stream


async def _ask(stream: _Stream, messages: Iterable[pb.SessionRequest], retries: Retries) -> list[pb.SolveEvent]:
    events = []
    async with stream.watch.waiting(retries) as heard:
        with contextlib.suppress(asyncio.InvalidStateError):  # The stream has ended, and reading says why.
            for message in messages:
                await stream.call.write(message)
                heard()
        while isinstance(event := await stream.call.read(), pb.SolveEvent):
            events.append(event)
            heard()
            if event.HasField("result"):
                break
    return events
