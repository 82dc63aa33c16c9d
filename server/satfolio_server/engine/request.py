"""A request's way in: upload, queue and parse. Whatever it holds is given back when it ends."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from satfolio_client.results import Progress, Stage
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.parsing import Parsed, parse
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Source
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.text.sizes import format_size


@dataclass(frozen=True)
class Request:
    formula: int | bytes | AsyncIterable[bytes]
    """An open file, the bytes, or the bytes as they arrive."""
    source: Source
    timeout: float = math.inf
    solver: str | None = None
    warnings: tuple[str, ...] = ()
    core: bool = False
    cores: int = 1
    on_proof: Callable[[bytes], Awaitable[None]] | None = None
    """Asks for a proof, and is given it part by part."""
    on_progress: Callable[[Progress], Awaitable[None]] | None = None
    on_parsed: Callable[[Parsed], None] | None = None


def deadline(seconds: float) -> asyncio.Timeout:
    return asyncio.timeout(seconds if math.isfinite(seconds) else None)


def check_upload_size(size: int, settings: Settings) -> None:
    if size > settings.max_upload:
        raise LimitError(f"the upload is larger than {format_size(settings.max_upload)} (max-upload)")


@contextlib.asynccontextmanager
async def admitted(
    runtime: Runtime, settings: Settings, request: Request, trace: Trace, lease: CoreLease
) -> AsyncIterator[Parsed]:
    """Gives the parsed formula, with the turn holding a core."""
    with contextlib.ExitStack() as held:
        with contextlib.ExitStack() as until_parsed:
            if isinstance(request.formula, int):
                upload = request.formula
            else:
                with contextlib.nullcontext() if lease.is_held else trace.waiting(Stage.UPLOAD):
                    upload = await _receive(request.formula, until_parsed.enter_context(runtime.file()), settings)
            if not lease.is_held:
                with trace.waiting(Stage.QUEUE):
                    await lease.take()
            parsed = await parse(runtime, settings, upload, request.source, held, trace, lease)
        if request.on_parsed:
            request.on_parsed(parsed)
        yield parsed


async def _receive(formula: bytes | AsyncIterable[bytes], file: HeldFile, settings: Settings) -> int:
    def append(part: bytes) -> None:
        check_upload_size(file.size + len(part), settings)
        file.append(part)

    if isinstance(formula, bytes):
        append(formula)
    else:
        async for part in formula:
            append(part)
    memory_file.seal(file.descriptor)
    return file.descriptor
