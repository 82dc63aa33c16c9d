"""`satfolio solve`, which can stand wherever a SAT Competition solver does."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING

from satfolio_server.cli.solving.answers import print_answer
from satfolio_server.cli.solving.progress import ShowProgress, progress_line
from satfolio_server.cli.terminal import open_input
from satfolio_server.configuration.settings import Settings

if TYPE_CHECKING:
    from satfolio_client import Progress, Result


def run(arguments: Namespace, settings: Settings) -> int:
    name, *others = arguments.files
    if others or os.path.isdir(name):
        from satfolio_server.cli.solving import batch

        return batch.run(arguments, settings)
    with progress_line() as show:
        if arguments.server:
            from satfolio_server.cli.daemon.remote import connected, formula_named, solve_options

            with connected(arguments) as client:
                formula, options = formula_named(name), solve_options(arguments)
                result = client.solve(formula, arguments.timeout, proof=arguments.proof, on_progress=show, **options)
        else:
            import asyncio

            result = asyncio.run(solve_here(name, arguments, settings, show))
    return print_answer(result, arguments.json)


async def solve_here(name: str, arguments: Namespace, settings: Settings, show: ShowProgress | None) -> "Result":
    import contextlib
    from dataclasses import replace

    from satfolio_server.cli.solving.local import local_engine, request_for

    with open_input(name) as file, contextlib.ExitStack() as stack:
        async with local_engine(settings, arguments.cores) as (engine, warnings):
            from satfolio_client.proofs import ProofWriter

            proof = stack.enter_context(ProofWriter(arguments.proof, file)) if arguments.proof else None

            async def on_proof(part: bytes) -> None:
                assert proof
                proof.write(part)

            async def on_progress(progress: "Progress") -> None:
                assert show
                show(progress)

            request = request_for(file, arguments, warnings)
            request = replace(request, on_proof=on_proof if proof else None, on_progress=on_progress if show else None)
            return await engine.solve(request)
