"""A request's way in: upload, queue and parse. Whatever it holds is given back when it ends."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_server.engine.parsing import Parsed, parse
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Source
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.settings import Settings
from satfolio_server.sizes import format_size


@dataclass(frozen=True)
class Request:
    formula: int | AsyncIterable[bytes]
    """An open file, or the bytes as they arrive."""
    source: Source
    timeout: float = math.inf
    solver: str | None = None
    warnings: tuple[str, ...] = ()


@contextlib.asynccontextmanager
async def admitted(runtime: Runtime, settings: Settings, request: Request, trace: Trace) -> AsyncIterator[Parsed]:
    """Gives the parsed formula while holding a core. Raises TimeoutError when the request's time is up."""
    async with asyncio.timeout(request.timeout if math.isfinite(request.timeout) else None):
        with contextlib.ExitStack() as held, contextlib.ExitStack() as until_parsed:
            if isinstance(request.formula, int):
                upload = request.formula
            else:
                with trace.waiting(Stage.UPLOAD):
                    upload = await _receive(request.formula, until_parsed.enter_context(runtime.file()), settings)
            with trace.waiting(Stage.QUEUE):
                await runtime.cores.acquire()
            held.callback(runtime.cores.release)
            parsed = await parse(runtime, settings, upload, request.source, held, trace)
            until_parsed.close()
            yield parsed


async def _receive(parts: AsyncIterable[bytes], file: HeldFile, settings: Settings) -> int:
    async for part in parts:
        if file.size + len(part) > settings.max_upload:
            raise LimitError(f"the upload is larger than {format_size(settings.max_upload)} (max-upload)")
        file.append(part)
    memory_file.seal(file.descriptor)
    return file.descriptor
