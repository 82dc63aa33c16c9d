"""The Solver service: messages in, the engine's answers out, and errors as their conventional codes."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import replace
from typing import Any

import grpc
import structlog

from satfolio_client import wire
from satfolio_client.errors import RETRY_HINT
from satfolio_client.results import End, Result
from satfolio_client.upload import CHUNK_BYTES
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.engine.request import Request
from satfolio_server.errors import InputError, OverloadError, UserError
from satfolio_server.formula.shape import Encoding, Source

Context = grpc.aio.ServicerContext[Any, Any]

_ENCODINGS = {
    pb.ENCODING_UNSPECIFIED: Encoding.DIMACS,
    pb.ENCODING_DIMACS: Encoding.DIMACS,
    pb.ENCODING_LITERALS: Encoding.LITERALS,
}
_SECONDS_FOR_OPTIONS = 30
_RETRY_MILLISECONDS = 1000

log = structlog.get_logger()


class SolverServicer:
    def __init__(self, engine: Engine, callers_administer: bool) -> None:
        self._callers_administer = callers_administer
        self._engine = engine

    async def Solve(self, message: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        async with _refusing_with_codes(context):
            return wire.result_message(await self._solve(message.options, _one_part(message.formula), context))

    async def SolveChunked(self, chunks: AsyncIterator[pb.Chunk], context: Context) -> AsyncIterator[pb.SolveEvent]:
        async with _refusing_with_codes(context):
            result = await self._solve(await _options(chunks), _parts(chunks), context)
        for start in range(0, len(result.bitmap), CHUNK_BYTES):
            yield pb.SolveEvent(assignment=result.bitmap[start : start + CHUNK_BYTES])
        yield pb.SolveEvent(result=wire.result_message(replace(result, bitmap=b"")))

    async def Explain(self, chunks: AsyncIterator[pb.Chunk], context: Context) -> pb.ExplainResponse:
        async with _refusing_with_codes(context):
            request = self._request(await _options(chunks), _parts(chunks), context)
            explanation = await self._engine.explain(request)
        if not self._callers_administer:  # The names of training formulas may be confidential.
            explanation = replace(explanation, similar=tuple(replace(n, name="") for n in explanation.similar))
        return wire.explanation_message(explanation)

    async def _solve(self, options: pb.Options, parts: AsyncIterable[bytes], context: Context) -> Result:
        result = await self._engine.solve(self._request(options, parts, context))
        for step in result.trace:
            if step.end in (End.CRASHED, End.OUT_OF_MEMORY, End.WRONG_ASSIGNMENT):
                log.warning("step failed", name=step.name, end=step.end.name)
        reason = result.reason.name if result.reason else None
        log.info(
            "answered", status=result.status.name, reason=reason, solver=result.solver, seconds=round(result.seconds, 4)
        )
        return result

    def _request(self, options: pb.Options, parts: AsyncIterable[bytes], context: Context) -> Request:
        settings = self._engine.settings
        if not options.timeout_seconds >= 0:
            raise InputError(f"timeout_seconds cannot be {options.timeout_seconds}")
        if options.encoding not in _ENCODINGS:
            raise InputError(f"there is no encoding {options.encoding}")
        too_long = options.timeout_seconds > settings.max_timeout
        warnings = (f"the timeout is cut to {settings.max_timeout:g} s (max-timeout)",) if too_long else ()
        wanted = options.timeout_seconds or settings.default_timeout
        # With less time on the call itself, the plan must fit that.
        timeout = min(wanted, settings.max_timeout, context.time_remaining() or math.inf)
        source = Source(_ENCODINGS[options.encoding], options.relaxed, options.variables)
        return Request(parts, source, timeout, options.solver or None, warnings)


@contextlib.asynccontextmanager
async def _refusing_with_codes(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except UserError as error:
        log.info("refused", cause=type(error).__name__)  # The message may quote the formula.
        code = grpc.StatusCode.INVALID_ARGUMENT if isinstance(error, InputError) else grpc.StatusCode.RESOURCE_EXHAUSTED
        hint = ((RETRY_HINT, str(_RETRY_MILLISECONDS)),) if isinstance(error, OverloadError) else ()
        await context.abort(code, str(error), hint)


async def _one_part(data: bytes) -> AsyncIterator[bytes]:
    yield data


async def _options(chunks: AsyncIterator[pb.Chunk]) -> pb.Options:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_FOR_OPTIONS):
            if (first := await anext(aiter(chunks), None)) is not None and first.HasField("options"):
                return first.options
    raise InputError("an upload must begin with its options")


async def _parts(chunks: AsyncIterator[pb.Chunk]) -> AsyncIterator[bytes]:
    received = 0
    async for chunk in chunks:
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
