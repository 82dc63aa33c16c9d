"""The runtime as its users see it: leases on cores, memory files, and executions of tasks."""

import copy
import math
from collections.abc import Sequence
from typing import Self

from satfolio_server.runtime.account import Account
from satfolio_server.runtime.cores import Cores
from satfolio_server.runtime.execution import Execution, Value
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.lease import CoreLease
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
        self._account: Account | None = None

    @property
    def account(self) -> Account:
        """Outside a request, each file and execution has one of its own."""
        return self._account or Account(self.ledger)

    def on_behalf_of(self, account: Account) -> Self:
        """The same runtime, which charges all that it hands out to one request and its caller."""
        view = copy.copy(self)
        view._account = account
        return view

    def lease(self, timeout: float = math.inf, spare: bool = False) -> CoreLease:
        """Pass it to `Execution.run`, to share the cores with other requests. A runtime's only user needs none."""
        return CoreLease(self.cores, self.account.caller, timeout, spare)

    def execution(
        self, task: Task[Value], *files: int, outputs: Sequence[int] = (), continues: bool = False
    ) -> Execution[Value]:
        return Execution(self._pool, self.account, task, files, outputs, continues)

    def file(self) -> HeldFile:
        return HeldFile(self.account)

    async def ready(self) -> None:
        await self._pool.ready()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._pool.close()
