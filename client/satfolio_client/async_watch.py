"""Watches an asyncio call for two faults: a daemon that falls silent, and a status that gRPC loses.

When a daemon ends a call while the client is still writing, the write fails. gRPC's asyncio layer then replaces the
daemon's status with an INTERNAL of its own, whichever of the two it sees first. It runs the call's done callbacks for
each of them, so the daemon's can be noted there.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

import grpc

from satfolio_client.errors import Unavailable
from satfolio_client.retries import SILENT, Retries

_FAILED_WRITE = "Internal error from Core"
_SECONDS_FOR_THE_STATUS = 1.0


class AsyncWatch:
    def __init__(self, call: Any) -> None:
        self._loop = asyncio.get_running_loop()
        self._status: asyncio.Future[grpc.aio.AioRpcError] = self._loop.create_future()
        call.add_done_callback(self._note_status)

    @contextlib.asynccontextmanager
    async def waiting(self, retries: Retries | None) -> AsyncIterator[Callable[[], None]]:
        """Yields the function to call after each message. Without `retries`, any silence is allowed."""

        def heard() -> None:
            if retries and (seconds := retries.longest_silence) is not None:
                silence.reschedule(self._loop.time() + seconds)

        try:
            async with asyncio.timeout(None) as silence:
                heard()
                yield heard
        except TimeoutError:
            if not silence.expired():
                raise
            raise Unavailable(SILENT) from None
        except grpc.aio.AioRpcError as error:
            if error.details() != _FAILED_WRITE:
                raise
            await asyncio.wait([self._status], timeout=_SECONDS_FOR_THE_STATUS)
            if not self._status.done():
                raise Unavailable("the connection to the daemon broke during the upload") from None
            if self._status.result().code() is not grpc.StatusCode.OK:  # The timeout's UNKNOWN comes with OK.
                raise self._status.result() from None

    def _note_status(self, call: Any) -> None:
        details = _value_of(call.details())
        if details != _FAILED_WRITE and not self._status.done():
            code, trailers = _value_of(call.code()), _value_of(call.trailing_metadata())
            self._status.set_result(grpc.aio.AioRpcError(code, grpc.aio.Metadata(), trailers, details))


def _value_of(getter: Coroutine[Any, Any, Any]) -> Any:
    """The getters of a call that has ended do not wait. By the loop's next turn, their values might be replaced."""
    try:
        getter.send(None)
    except StopIteration as returned:
        return returned.value
