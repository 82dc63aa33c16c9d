"""Answers requests, for the daemon and for local solving alike."""

import time
from dataclasses import dataclass

from satfolio_client.results import End, Explanation, Reason, Result, Status
from satfolio_models.bundle import Bundle
from satfolio_models.situation import Situation
from satfolio_server.engine.explanation import explain
from satfolio_server.engine.request import Request, admitted
from satfolio_server.engine.search import Search
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.settings import Settings
from satfolio_server.solvers.catalog import solver_named

_FAILURES = {End.OUT_OF_MEMORY, End.CRASHED, End.WRONG_ASSIGNMENT, End.GAVE_UP}


@dataclass
class Engine:
    runtime: Runtime
    settings: Settings
    bundle: Bundle

    async def solve(self, request: Request) -> Result:
        started, bundle, trace = time.monotonic(), self.bundle, Trace()
        answer, shape, timed_out = None, None, False
        if request.solver:
            solver_named(request.solver, self.settings.solvers)
        try:
            async with admitted(self.runtime, self.settings, request, trace) as parsed:
                shape = parsed.shape
                situation = self._situation(request.timeout - (time.monotonic() - started), request.solver)
                search = Search(self.runtime, self.settings.solvers, parsed, situation, trace)
                answer = await search.follow(bundle.portfolio)
                timed_out = situation.time_left <= 0
        except TimeoutError:
            timed_out = True
        return Result(
            status=Status[answer.verdict.name] if answer else Status.UNKNOWN,
            reason=None if answer else Reason.TIMEOUT if timed_out else _why_nothing_is_left(trace),
            solver=trace.steps[-1].name if answer else "",
            bundle=bundle.digest,
            trace=tuple(trace.steps),
            warnings=request.warnings + (shape.warnings if shape else ()),
            seconds=time.monotonic() - started,
            variables=shape.declared_variables if shape else 0,
            bitmap=answer.bitmap if answer else b"",
        )

    async def explain(self, request: Request) -> Explanation:
        try:
            async with admitted(self.runtime, self.settings, request, Trace()) as parsed:
                situation = self._situation(request.timeout, request.solver)
                return await explain(self.runtime, self.bundle, parsed, situation, request.warnings)
        except TimeoutError:
            raise LimitError(f"the timeout of {request.timeout:g} s ended before the features were known") from None

    def _situation(self, timeout: float, only: str | None) -> Situation:
        return Situation({name: solver.complete for name, solver in self.settings.solvers.items()}, timeout, only=only)


def _why_nothing_is_left(trace: Trace) -> Reason:
    failures = {step.end for step in trace.steps} & _FAILURES
    return Reason.OUT_OF_MEMORY if failures == {End.OUT_OF_MEMORY} else Reason.SOLVERS_FAILED
