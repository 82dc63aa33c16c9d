"""What runs in a Dask worker: the daemon's runtime, with a core for each of the worker's threads.

Tasks are coroutines, so they run in the worker's event loop. That matters: the launcher dies with the thread that
started it, and only the loop's thread lives as long as the worker.
"""

import asyncio
import contextlib
import json
import shutil
import tempfile
from dataclasses import replace
from typing import Any

from distributed import Reschedule, WorkerPlugin, get_worker

from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Member
from satfolio_server.catalog.solvers import External
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.capacity import Capacity, fit_to_machine
from satfolio_server.errors import UserError
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.training.collection.measuring import measure_formula
from satfolio_server.training.collection.pending import CollectionError, PendingRuns
from satfolio_server.training.collection.records import Finding, encode


class RuntimePlugin(WorkerPlugin):
    """Keeps a worker's runtime warm between tasks, and stops the measurements that nobody waits for any more."""

    name = "satfolio"
    idempotent = True

    def setup(self, worker: Any) -> None:
        self.measuring: dict[str, asyncio.Task[None]] = {}
        self._runtimes: dict[Capacity, Runtime] = {}
        self._stack = contextlib.AsyncExitStack()

    async def teardown(self, worker: Any) -> None:
        for task in self.measuring.values():
            task.cancel()
        await self._stack.aclose()

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        if finish == "released" and key in self.measuring:
            self.measuring[key].cancel()

    async def runtime(self, capacity: Capacity) -> Runtime:
        if capacity not in self._runtimes:
            self._runtimes[capacity] = self._stack.push_async_exit(capacity.runtime())
        await self._runtimes[capacity].ready()
        return self._runtimes[capacity]


async def measure_on_worker(
    pending: PendingRuns, content: bytes, limits: dict[str, Any], topic: str, key: str
) -> tuple[list[Finding], UserError | None]:
    worker, records = get_worker(), []
    plugin: Any = worker.plugins[RuntimePlugin.name]

    def keep(record: Finding) -> None:
        records.append(record)
        worker.log_event(topic, json.dumps(encode(record)))

    async def measure() -> None:
        await asyncio.to_thread(check_installation, pending, worker.address)
        settings = _fitted(Settings(**limits), worker)
        runtime = await plugin.runtime(fit_to_machine(settings))
        with tempfile.TemporaryFile(dir=worker.local_directory) as file:
            await asyncio.to_thread(file.write, content)
            file.seek(0)
            await measure_formula(runtime, settings, pending, file.fileno(), keep)

    measuring = plugin.measuring[key] = asyncio.create_task(measure())
    await asyncio.wait([measuring])
    del plugin.measuring[key]
    if measuring.cancelled():
        raise Reschedule
    try:
        measuring.result()
    except UserError as error:
        return records, error
    return records, None


def check_installation(pending: PendingRuns, address: str) -> None:
    """Runs of another version would be filed under the collector's."""
    for solver in pending.solvers:
        wanted, found = pending.known.solvers[solver.name].version, _version_here(solver)
        if found != wanted:
            has = f"{solver.name} {found}" if found else f"no {solver.name}"
            raise CollectionError(f"the worker {address} has {has}, but the collector has {solver.name} {wanted}")
    for group in pending.groups:
        if GROUPS.get(group.name) != group:
            raise CollectionError(f"the worker {address} lacks the feature group {group.name}; upgrade its satfolio")


def _version_here(member: Member) -> str | None:
    is_missing = isinstance(member.solver, External) and not shutil.which(member.solver.command[0])
    return None if is_missing or member.missing_package else member.version()


def _fitted(settings: Settings, worker: Any) -> Settings:
    """Dask's memory limit counts only its own process, but says what share of the machine the worker has."""
    share = (worker.memory_manager.memory_limit or 0) * 3 // 4
    return replace(settings, workers=worker.state.nthreads, memory_total=settings.memory_total or share or None)
