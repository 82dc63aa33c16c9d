"""The runtime as its users see it: leases on cores, memory files, and executions of tasks."""

from collections.abc import Sequence
from typing import Self

from satfolio_server.runtime.cores import CoreLease, Cores
from satfolio_server.runtime.execution import Execution, Value
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.ledger import Ledger
from satfolio_server.runtime.pool import Pool
from satfolio_server.runtime.task import Task

_EXTRA_SPARES = 3
"""A request pauses a few solvers early on. With workers ready for them, no fork takes time from its search."""


class Runtime:
    """Create it in the event loop's thread. The launcher warms up from then on; `ready` waits for it."""

    def __init__(
        self, launcher_module: str, cores: int, memory_limit: int, memory_total: int, queue_bytes: int | None = None
    ) -> None:
        self.cores = Cores(cores)
        self.ledger = Ledger(memory_total, cores, memory_limit, queue_bytes)
        self._pool = Pool(launcher_module, spares=cores + _EXTRA_SPARES)

    def lease(self, spare: bool = False) -> CoreLease:
        """Pass it to `Execution.run`, to share the cores with other requests. A runtime's only user needs none."""
        return CoreLease(self.cores, spare)

    def execution(
        self, task: Task[Value], *files: int, outputs: Sequence[int] = (), continues: bool = False
    ) -> Execution[Value]:
        return Execution(self._pool, self.ledger, task, files, outputs, continues)

    def file(self) -> HeldFile:
        return HeldFile(self.ledger)

    async def ready(self) -> None:
        await self._pool.ready()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()
