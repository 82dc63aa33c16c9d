"""Drives the policy with real processes."""

import contextlib
import time
from collections.abc import Mapping

from satfolio_client.results import Stage
from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.situation import Compute, Run, Situation
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.job import Job, Paused
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.solvers.catalog import Solver
from satfolio_server.tasks.orders import Answer, Measure, Measured, Solve, Verdict


async def measure(runtime: Runtime, parsed: Parsed, group: str, seconds: float, trace: Trace) -> Measured | None:
    with runtime.job(Measure(group, parsed.shape), parsed.file.descriptor) as job:
        outcome = await trace.run(Stage.FEATURES, group, job, seconds)
    return outcome if isinstance(outcome, Measured) else None


class Search:
    def __init__(
        self, runtime: Runtime, solvers: Mapping[str, Solver], parsed: Parsed, situation: Situation, trace: Trace
    ) -> None:
        self._runtime = runtime
        self._solvers = solvers
        self._parsed = parsed
        self._situation = situation
        self._trace = trace
        self._jobs: dict[str, Job[Answer]] = {}

    async def follow(self, portfolio: Portfolio) -> Answer | None:
        """SAT or UNSAT, from the trace's last step. None when the policy has nothing left to try."""
        situation, started = self._situation, time.monotonic()
        with contextlib.ExitStack() as jobs:
            while action := next_action(portfolio, situation):
                answer = await (self._compute(action) if isinstance(action, Compute) else self._run(action, jobs))
                if answer:
                    return answer
                situation.elapsed = time.monotonic() - started
                situation.kept.update({name: job.usage.seconds for name, job in self._jobs.items()})
        return None

    async def _compute(self, action: Compute) -> Answer | None:
        measured = await measure(self._runtime, self._parsed, action.step, action.seconds, self._trace)
        self._situation.measured[action.step] = measured.values if measured else None
        self._situation.feature_seconds += self._trace.steps[-1].seconds
        return measured.answer if measured else None

    async def _run(self, action: Run, jobs: contextlib.ExitStack) -> Answer | None:
        name, parsed = action.solver, self._parsed
        if name not in self._jobs:
            task = Solve(self._solvers[name], parsed.shape)
            self._jobs[name] = jobs.enter_context(self._runtime.job(task, parsed.file.descriptor))
        outcome = await self._trace.run(Stage[action.role.name], name, self._jobs[name], action.until)
        if isinstance(outcome, Answer) and outcome.verdict in (Verdict.SAT, Verdict.UNSAT):
            return outcome
        if isinstance(outcome, Paused):
            self._situation.reached[name] = action.until
        else:
            self._situation.failed.add(name)
        return None
