"""Solves many files with one engine, a few at a time."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from satfolio_client.results import Result
from satfolio_server.engine.engine import Engine
from satfolio_server.engine.opening import open_formula
from satfolio_server.engine.request import Request
from satfolio_server.errors import OverloadError, UserError

_SECONDS_BETWEEN_TRIES = 0.5


async def solve_files(
    engine: Engine,
    files: list[Path],
    request_for: Callable[[BinaryIO], Request],
    concurrency: int,
    report: Callable[[Path, Result | Exception], None],
) -> None:
    """Reports each file's result or error as it comes."""
    remaining = iter(files)

    async def solve(path: Path) -> Result | Exception:
        while True:
            try:
                with open_formula(path) as file:
                    return await engine.solve(request_for(file))
            except (UserError, OSError) as error:
                if not isinstance(error, OverloadError) or not engine.runtime.ledger.file_bytes:
                    return error
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)  # The other files hold the memory, and will give it back.

    async def work() -> None:
        for path in remaining:
            report(path, await solve(path))

    workers = [asyncio.create_task(work()) for _ in range(min(concurrency, len(files)))]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
