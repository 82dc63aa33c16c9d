"""A request's way in: its upload, and the wait for a core."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterable, Awaitable, Callable
from dataclasses import dataclass

from satfolio_client.results import Progress, Stage
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.parsing import Input, is_small
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Source
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.evidence import Evidence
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
    on_parsed: Callable[[HeldFile], None] | None = None
    reply_copies: int = 1
    """How many copies of the assignment the daemon holds until it is sent."""
    is_patient: bool = False
    """Whether it waits its turn however long that takes. Its timeout then counts only the time that it may run."""
    check: bool = False
    proof_format: ProofFormat = ProofFormat.DRAT

    @property
    def wanted(self) -> Evidence:
        return Evidence(self.core, self.on_proof is not None, self.check, self.proof_format)


def deadline(seconds: float) -> asyncio.Timeout:
    return asyncio.timeout(seconds if math.isfinite(seconds) else None)


def check_upload_size(size: int, settings: Settings) -> None:
    if size > settings.max_upload:
        raise LimitError(f"the upload is larger than {format_size(settings.max_upload)} (max-upload)")


async def admit(runtime: Runtime, settings: Settings, request: Request, trace: Trace, lease: CoreLease) -> Input:
    """Returns with the lease holding a core. The caller closes the input."""
    with contextlib.ExitStack() as on_error:
        upload: int | bytes | AsyncIterable[bytes] | HeldFile = request.formula
        if not isinstance(upload, int | HeldFile):
            with trace.waiting(Stage.UPLOAD):
                if not (isinstance(upload, bytes) and is_small(upload, request.source)):
                    upload = await _receive(upload, on_error.enter_context(runtime.file()), settings)
        with trace.waiting(Stage.QUEUE):
            await lease.take()
        formula = Input(runtime, settings, upload, request.source)
        on_error.pop_all()
        return formula


async def _receive(formula: bytes | AsyncIterable[bytes], file: HeldFile, settings: Settings) -> HeldFile:
    def append(part: bytes) -> None:
        check_upload_size(file.size + len(part), settings)
        file.append(part)

    if isinstance(formula, bytes):
        append(formula)
    else:
        async for part in formula:
            append(part)
    memory_file.seal(file.descriptor)
    return file
