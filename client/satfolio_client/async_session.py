"""`Session` for asyncio. Only the methods that solve are awaited."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any, Self

import grpc

from satfolio_client import wire
from satfolio_client.codes import translate
from satfolio_client.results import Result
from satfolio_client.session_state import SessionState
from satfolio_client.v1 import satfolio_pb2 as pb


class AsyncSession(SessionState):
    """For one task at a time. Cancelling a solve stops the daemon's work, and the session can go on."""

    _stream: Any = None

    async def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        await self.solve_limited(assumptions, timeout=timeout)
        return self._decided()

    async def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        query, retries = self._begin(assumptions, timeout)
        while True:
            try:
                if self._stream is None:
                    self._stream = self._connection.method("Solver", "Session")(metadata=self._connection.metadata)
                return self._end(await self._ask(self._messages(query, retries)))
            except BaseException as error:
                self.delete()
                if not isinstance(error, grpc.RpcError):
                    raise
                await asyncio.sleep(retries.pause_after(translate(error, ",".join(self._connection.addresses))))

    async def enum_models(self, assumptions: Iterable[int] = ()) -> AsyncIterator[list[int]]:
        assumptions = list(assumptions)
        while await self.solve(assumptions):
            yield self._block_model()

    def delete(self) -> None:
        if self._stream is not None:
            self._stream.cancel()
        self._stream, self._sent = None, 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.delete()

    async def _ask(self, messages: Iterable[pb.SessionRequest]) -> Result:
        with contextlib.suppress(asyncio.InvalidStateError):  # The stream has ended, and reading says why.
            for message in messages:
                await self._stream.write(message)
        events = []
        while isinstance(event := await self._stream.read(), pb.SolveEvent):
            events.append(event)
            if event.HasField("result"):
                break
        return wire.result_from_events(events)
