"""One warm incremental solver. Its clauses stay here, so it goes on from them after a timeout, crash or eviction."""

import math
import os
from typing import Self

from satfolio_client.results import Result, Stage
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.parsing import limits_of
from satfolio_server.engine.replies import result_of
from satfolio_server.engine.request import Request, check_upload_size, deadline
from satfolio_server.engine.search import Found
from satfolio_server.engine.slices import run_slice
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import InputError
from satfolio_server.runtime.execution import Execution
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Query
from satfolio_server.tasks.results import Answer, Verdict

_SOLVER = "cadical"
_WORD = 4


class Session:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._limits = limits_of(runtime, settings)
        self._clauses = runtime.file()
        self._variables = 0
        self._execution: Execution[Answer] | None = None

    def add(self, literals: bytes) -> None:
        check_upload_size(self._clauses.size + len(literals), self._settings)
        self._clauses.append(literals)

    async def solve(self, request: Request) -> Result:
        """The request's formula is ignored."""
        self._check_whole()
        source, trace, found, timed_out = request.source, Trace(), None, False
        task = Query(self._clauses.size // _WORD, source.assumptions, self._limits, self._declared(request))
        try:
            with self._runtime.lease(request.timeout) as lease:
                async with deadline(request.timeout):
                    outcome = await self._ask(task, trace, lease)
                    if isinstance(outcome, Failure) and not outcome.out_of_memory:
                        outcome = await self._ask(task, trace, lease)  # It may have died while it was idle.
            if isinstance(outcome, Answer) and outcome.verdict in (Verdict.SAT, Verdict.UNSAT):
                found, self._variables = Found(outcome, _SOLVER), outcome.variables
        except TimeoutError:
            timed_out = True
        if not found and self._execution:
            self._execution.close()
        return result_of(found, trace, timed_out, self._variables, request.warnings)

    def _declared(self, request: Request) -> int:
        return max(self._variables, request.source.declared_variables)

    def _check_whole(self) -> None:
        size = self._clauses.size
        if size % _WORD or (size and any(os.pread(self._clauses.descriptor, _WORD, size - _WORD))):
            raise InputError("before a query, the last clause must end with a 0 of 4 bytes")

    async def _ask(self, task: Query, trace: Trace, lease: CoreLease) -> object:
        self._execution = self._execution or self._runtime.execution(task, self._clauses.descriptor, continues=True)
        self._execution.follow_with(task)
        return await run_slice(self._execution, math.inf, lease, trace, Stage.SOLVE, _SOLVER)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._execution:
            self._execution.close()
        self._clauses.close()
