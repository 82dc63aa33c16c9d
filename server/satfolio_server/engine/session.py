"""One warm incremental solver. Its clauses stay here, so it goes on from them after a timeout, crash or eviction."""

import math
import os
from dataclasses import replace
from typing import Self

from satfolio_client.results import Findings, Result, Stage, Status
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.engine import Engine
from satfolio_server.engine.parsing import limits_of
from satfolio_server.engine.replies import result_of
from satfolio_server.engine.request import Request, check_upload_size, deadline
from satfolio_server.engine.search import Found
from satfolio_server.engine.slices import run_slice
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import InputError
from satfolio_server.formula.shape import Encoding, Source
from satfolio_server.runtime.execution import Execution
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Query, Question
from satfolio_server.tasks.results import Answer, Verdict

_SOLVER = "cadical"
_WORD = 4


class Session:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self._runtime = runtime
        self._settings = settings
        self._limits = limits_of(runtime, settings)
        self._clauses = runtime.file()
        self._phases: HeldFile | None = None
        """Most sessions set none, and then hold one descriptor less."""
        self._variables = 0
        self._execution: Execution[Answer] | None = None

    def add(self, literals: bytes, phases: bytes) -> None:
        check_upload_size(self._clauses.size + self._phase_bytes + len(literals) + len(phases), self._settings)
        self._clauses.append(literals)
        if phases and not self._phases:
            self._phases = self._runtime.file()
            self._stop_solver()  # Its execution lacks this file.
        if self._phases:
            self._phases.append(phases)

    async def solve(self, request: Request, question: Question, engine: Engine) -> Result:
        """The request's formula is ignored. The warm solver logs no proof, so the engine derives one if needed."""
        result = await self._answer(request, question)
        if result.status is not Status.UNSAT or not request.wanted.needs_proof:
            return result
        os.lseek(self._clauses.descriptor, 0, os.SEEK_SET)
        source = Source(Encoding.LITERALS, False, result.variables, request.source.assumptions)
        left = request.timeout - result.seconds
        again = replace(request, formula=self._clauses.descriptor, source=source, timeout=left, core=True)
        anew = await engine.solve(replace(again, reply_copies=0), self._runtime.account)  # UNSAT has no assignment.
        trace, seconds = result.trace + anew.trace, result.seconds + anew.seconds
        return replace(anew, trace=trace, seconds=seconds, findings=result.findings)

    async def _answer(self, request: Request, question: Question) -> Result:
        self._check_whole()
        words, phases, declared = self._clauses.size // _WORD, self._phase_bytes // _WORD, self._declared(request)
        task = Query(words, request.source.assumptions, self._limits, declared, phases, question)
        trace, outcome, timed_out = Trace(), None, False
        try:
            with self._runtime.lease(request.timeout) as lease:
                async with deadline(request.timeout):
                    outcome = await self._ask(task, trace, lease)
                    if isinstance(outcome, Failure) and not outcome.out_of_memory:
                        outcome = await self._ask(task, trace, lease)  # It may have died while it was idle.
        except TimeoutError:
            timed_out = True
        if not (isinstance(outcome, Answer) and outcome.findings) or outcome.verdict is Verdict.WRONG_ASSIGNMENT:
            self._stop_solver()
            return result_of(None, trace, timed_out, self._variables, request.warnings)
        found, self._variables = Found(outcome, _SOLVER) if outcome.ends_the_search else None, outcome.variables
        result = result_of(found, trace, False, self._variables, request.warnings)
        return replace(result, reason=None, findings=Findings(**vars(outcome.findings)))

    @property
    def _phase_bytes(self) -> int:
        return self._phases.size if self._phases else 0

    def _declared(self, request: Request) -> int:
        return max(self._variables, request.source.declared_variables)

    def _check_whole(self) -> None:
        size = self._clauses.size
        if size % _WORD or (size and any(os.pread(self._clauses.descriptor, _WORD, size - _WORD))):
            raise InputError("before a query, the last clause must end with a 0 of 4 bytes")
        if self._phase_bytes % _WORD:
            raise InputError("before a query, the phases must be whole literals of 4 bytes")

    async def _ask(self, task: Query, trace: Trace, lease: CoreLease) -> object:
        files = [file.descriptor for file in (self._clauses, self._phases) if file]
        self._execution = self._execution or self._runtime.execution(task, *files, continues=True)
        self._execution.follow_with(task)
        return await run_slice(self._execution, math.inf, lease, trace, Stage.SOLVE, _SOLVER)

    def _stop_solver(self) -> None:
        if self._execution:
            self._execution.close()
        self._execution = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_solver()
        self._clauses.close()
        if self._phases:
            self._phases.close()
