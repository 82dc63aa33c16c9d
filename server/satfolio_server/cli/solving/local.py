"""Serves requests in this process, with the daemon's own engine."""

import contextlib
import math
from argparse import Namespace
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from satfolio_client.proof_formats import PROOF_FORMATS, chosen_format
from satfolio_server.cli.terminal import warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.formula.shape import Source
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.runtime import machine
from satfolio_server.runtime.runtime import Runtime

if TYPE_CHECKING:
    from satfolio_server.engine.engine import Engine
    from satfolio_server.engine.request import Request


def local_runtime(settings: Settings, most_cores: float = 1) -> Runtime:
    workers = int(min(most_cores, settings.workers or machine.usable_cores()))
    capacity = fit_to_machine(replace(settings, workers=workers))
    warn(capacity.warnings)
    return capacity.runtime()


@contextlib.asynccontextmanager
async def local_engine(settings: Settings, most_cores: float = 1) -> AsyncIterator[tuple["Engine", tuple[str, ...]]]:
    """The engine, and warnings about its bundle."""
    async with local_runtime(settings, most_cores) as runtime:
        # Imported only now, while the launcher warms up.
        from satfolio_server.engine.bundles import load_bundle
        from satfolio_server.engine.engine import Engine

        checked = load_bundle(settings.bundle, settings)
        await runtime.ready()
        yield Engine(runtime, settings, checked.bundle), checked.warnings


def request_for(file: BinaryIO, arguments: Namespace, warnings: tuple[str, ...]) -> "Request":
    from satfolio_server.engine.request import Request

    given = vars(arguments)  # `explain` lacks the options of solving.
    source = Source(relaxed=arguments.relaxed, assumptions=tuple(given.get("assume", ())))
    timeout, solver = arguments.timeout or math.inf, given.get("solver")
    request = Request(file.fileno(), source, timeout, solver, warnings, given.get("core", False), given.get("cores", 1))
    format = ProofFormat(PROOF_FORMATS[chosen_format(given.get("proof_format"), given.get("proof"))])
    return replace(request, check=given.get("check", False), proof_format=format)
