"""Serves one request in this process, with the daemon's own engine."""

import asyncio
import math
from argparse import Namespace
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from satfolio_server.cli.terminal import open_input, warn
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.formula.shape import Source
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.settings import Settings

if TYPE_CHECKING:
    from satfolio_server.engine.engine import Engine
    from satfolio_server.engine.request import Request

Reply = TypeVar("Reply")


def one_core(settings: Settings) -> Runtime:
    capacity = fit_to_machine(replace(settings, workers=1))
    warn(capacity.warnings)
    return capacity.runtime()


def ask_locally(
    arguments: Namespace, settings: Settings, ask: Callable[["Engine", "Request"], Awaitable[Reply]]
) -> Reply:
    async def main(file: int) -> Reply:
        async with one_core(settings) as runtime:
            # Imported only now, while the launcher warms up.
            from satfolio_server.engine.bundles import load_bundle
            from satfolio_server.engine.engine import Engine
            from satfolio_server.engine.request import Request

            bundle, warnings = load_bundle(settings)
            timeout, solver = arguments.timeout or math.inf, getattr(arguments, "solver", None)
            request = Request(file, Source(relaxed=arguments.relaxed), timeout, solver, tuple(warnings))
            await runtime.ready()
            return await ask(Engine(runtime, settings, bundle), request)

    with open_input(arguments.file) as file:
        return asyncio.run(main(file.fileno()))
