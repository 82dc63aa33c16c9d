"""Ends a request from outside, with an error that its caller gets."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

Revoke = Callable[[Exception], None]


@contextlib.asynccontextmanager
async def revocable() -> AsyncIterator[Revoke]:
    """The function that it yields cancels the block, which then raises the error given first."""
    causes: list[Exception] = []

    def revoke(cause: Exception) -> None:
        if not causes:
            causes.append(cause)
            scope.reschedule(0)

    try:
        async with asyncio.timeout(None) as scope:
            yield revoke
    except TimeoutError:
        if not scope.expired():
            raise
        raise causes.pop() from None
