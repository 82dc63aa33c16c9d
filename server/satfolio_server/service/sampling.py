"""Keeps a bounded random sample of the formulas that the daemon is sent, for `train` to read."""

import asyncio
import math
import os
import random
import secrets
from pathlib import Path

import structlog

from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import UserError
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.export import Export

_PATTERN = "sample-*.cnf.gz"
_WINDOW_PER_SAMPLE = 100
"""Old formulas are replaced at random, so a sample of 500 covers about the last 50,000 requests."""
_LARGEST_SHARE = 0.25
_MOST_AT_ONCE = 16

log = structlog.get_logger()


class Sampler:
    def __init__(self, runtime: Runtime, settings: Settings, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for partial in folder.glob(f".{_PATTERN}"):
            partial.unlink()
        self._runtime = runtime
        self._settings = settings
        self._folder = folder
        self._sizes = {path: path.stat().st_size for path in folder.glob(_PATTERN)}
        self._seen = len(self._sizes)
        self._writing: set[asyncio.Task[None]] = set()

    def wants_next(self) -> bool:
        """Reservoir sampling, with the count of requests capped so that the sample follows a changing workload."""
        count = self._settings.sample_count
        self._seen = min(self._seen + 1, _WINDOW_PER_SAMPLE * count)
        return random.random() * self._seen < count and len(self._writing) < _MOST_AT_ONCE

    def keep(self, formula: HeldFile) -> None:
        """Returns at once. It is written in the background."""
        if formula.size > _LARGEST_SHARE * self._settings.sample_space:
            return
        try:
            shared = formula.share()
        except UserError:  # Requests need the memory more.
            return
        task = asyncio.create_task(self._write(shared))
        self._writing.add(task)
        task.add_done_callback(self._writing.discard)
        task.add_done_callback(lambda _: shared.close())

    async def close(self) -> None:
        for task in self._writing:
            task.cancel()
        await asyncio.gather(*self._writing, return_exceptions=True)

    async def _write(self, formula: HeldFile) -> None:
        path = self._folder / _PATTERN.replace("*", secrets.token_hex(8))
        partial, runtime = path.with_name(f".{path.name}"), self._runtime
        try:
            with (
                open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file,
                runtime.lease() as lease,
                runtime.execution(Export(), formula.descriptor, file.fileno()) as execution,
            ):
                if isinstance(outcome := await execution.run(math.inf, lease), Failure):
                    raise OSError(outcome.detail)
            self._make_room(size := partial.stat().st_size)
            self._sizes[partial.rename(path)] = size
        except (OSError, UserError) as error:
            log.warning("a formula could not be sampled", cause=str(error))
        finally:
            partial.unlink(missing_ok=True)

    def _make_room(self, size: int) -> None:
        sizes, settings = self._sizes, self._settings
        while sizes and (len(sizes) >= settings.sample_count or sum(sizes.values()) + size > settings.sample_space):
            del sizes[path := random.choice(list(sizes))]
            path.unlink(missing_ok=True)
