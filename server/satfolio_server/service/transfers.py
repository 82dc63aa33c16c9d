"""Streams in and out. A peer that stalls cannot hold the daemon's memory for long."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import grpc

from satfolio_client import wire
from satfolio_client.reading import CHUNK_BYTES, in_chunks
from satfolio_client.results import Progress
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.errors import InputError, LimitError

_STALL_TIMEOUTS_PER_SEND = 10
"""Sending one message may take this many stall timeouts: a reader's pause shows only once the buffers are full."""


class Incoming:
    """An upload: options, data, and then its size."""

    def __init__(self, context: grpc.aio.ServicerContext[Any, Any], stall_timeout: float) -> None:
        self._context = context
        self._stall_timeout = stall_timeout

    async def options(self) -> pb.Options:
        if (first := await self._next()) is None or not first.HasField("options"):
            raise InputError("an upload must begin with its options")
        return first.options

    async def parts(self) -> AsyncIterator[bytes]:
        received = 0
        while (chunk := await self._next()) is not None:
            if chunk.HasField("size"):
                if chunk.size != received:
                    raise InputError(f"the upload states {chunk.size} bytes, but {received} arrived")
                return
            if not chunk.HasField("data"):
                raise InputError("after its options, an upload holds only data and then its size")
            data = chunk.data
            received += len(data)
            yield data
        raise InputError("the upload ended without stating its size: it may be cut short")

    async def _next(self) -> pb.Chunk | None:
        try:
            async with asyncio.timeout(self._stall_timeout):
                chunk = await self._context.read()
        except TimeoutError:
            raise LimitError(f"the upload was silent for {self._stall_timeout:g} s (stall-timeout)") from None
        return chunk if isinstance(chunk, pb.Chunk) else None


class Outgoing:
    """The events of a streamed reply."""

    def __init__(self, context: grpc.aio.ServicerContext[Any, Any], stall_timeout: float) -> None:
        self._context = context
        self._seconds = _STALL_TIMEOUTS_PER_SEND * stall_timeout
        self._one_at_a_time = asyncio.Lock()

    async def progress(self, progress: Progress) -> None:
        await self._send(pb.SolveEvent(progress=wire.progress_message(progress)))

    async def proof(self, part: bytes) -> None:
        await self._send(pb.SolveEvent(proof=part))

    async def result(self, reply: pb.SolveResponse, assignment: bytes, whole_if_small: bool = False) -> None:
        """The assignment is given apart from the reply, so that a large one is never copied whole."""
        if whole_if_small and reply.ByteSize() + len(assignment) <= CHUNK_BYTES:
            reply.assignment = assignment
        else:
            reply.ClearField("assignment")
            for part in in_chunks(assignment):
                await self._send(pb.SolveEvent(assignment=part))
        await self._send(pb.SolveEvent(result=reply))

    async def _send(self, event: pb.SolveEvent) -> None:
        try:
            async with self._one_at_a_time, asyncio.timeout(self._seconds):
                await self._context.write(event)
        except TimeoutError:
            raise asyncio.CancelledError from None  # Not even an error could be sent now.
