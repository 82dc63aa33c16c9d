"""`Session` for asyncio. Only the methods that solve are awaited."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any, NamedTuple, Self

import grpc

from satfolio_client import forks, wire
from satfolio_client.async_watch import AsyncWatch
from satfolio_client.errors import Unavailable
from satfolio_client.results import Result
from satfolio_client.retries import Retries
from satfolio_client.session_state import SessionState
from satfolio_client.v1 import satfolio_pb2 as pb


class _Stream(NamedTuple):
    call: Any
    watch: AsyncWatch
    loop: asyncio.AbstractEventLoop


class AsyncSession(SessionState):
    """For one task at a time. Cancelling a solve stops the daemon's work, and the session can go on."""

    _stream: _Stream | None

    async def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        return bool(await self._solve(assumptions, timeout, is_limited=False))

    async def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        return await self._solve(assumptions, timeout, is_limited=timeout is not None)

    async def enum_models(self, assumptions: Iterable[int] = ()) -> AsyncIterator[list[int]]:
        assumptions = list(assumptions)
        while await self.solve(assumptions):
            yield self._block_model()

    def delete(self) -> None:
        if self._stream and forks.is_safe():
            with contextlib.suppress(RuntimeError):  # The stream's event loop is closed.
                self._stream.call.cancel()
        self._stream, self._sent = None, 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.delete()

    async def _solve(self, assumptions: Iterable[int], timeout: float | None, is_limited: bool) -> bool | None:
        with self._query(assumptions, timeout) as (query, retries):
            while True:
                try:
                    result = await _ask(await self._open_stream(), self._messages(query, retries), retries)
                except BaseException as error:
                    self.delete()
                    if not isinstance(error, grpc.RpcError | Unavailable):
                        raise
                    await asyncio.sleep(retries.pause_after(self._connection.failure(error)))
                else:
                    return self._end(result, retries, is_limited)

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


async def _ask(stream: _Stream, messages: Iterable[pb.SessionRequest], retries: Retries) -> Result:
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
    return wire.result_from_events(events)
