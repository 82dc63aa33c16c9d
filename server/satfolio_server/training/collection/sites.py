"""Where runs are made: on this machine's cores, or on a Dask cluster."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO, Protocol

from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.errors import SettingsError
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.training.collection.measuring import measure_formula
from satfolio_server.training.collection.pending import PendingRuns
from satfolio_server.training.collection.records import Finding

Keep = Callable[[Finding], None]
Warn = Callable[[str], None]


class Site(Protocol):
    cores: int
    """The number at present, since a cluster's workers come and go."""

    async def room(self) -> int:
        """How many formulas should be under way."""

    async def measure(self, pending: PendingRuns, file: BinaryIO) -> None: ...


@dataclass
class ThisMachine:
    runtime: Runtime
    settings: Settings
    keep: Keep
    cores: int

    async def room(self) -> int:
        return self.cores

    async def measure(self, pending: PendingRuns, file: BinaryIO) -> None:
        await measure_formula(self.runtime, self.settings, pending, file.fileno(), self.keep)


def open_site(
    scheduler: str | None, folder: Path, settings: Settings, keep: Keep, warn: Warn
) -> contextlib.AbstractAsyncContextManager[Site]:
    if not scheduler:
        return _this_machine(settings, keep, warn)
    if not find_spec("distributed"):
        raise SettingsError("--scheduler needs Dask: in the checkout, run pip install '.[dask]'")
    from satfolio_server.training.collection.cluster import connect

    return connect(scheduler, folder, settings, keep, warn)


@contextlib.asynccontextmanager
async def _this_machine(settings: Settings, keep: Keep, warn: Warn) -> AsyncIterator[Site]:
    capacity = fit_to_machine(settings)
    for warning in capacity.warnings:
        warn(warning)
    async with capacity.runtime() as runtime:
        await runtime.ready()
        yield ThisMachine(runtime, settings, keep, capacity.cores)
