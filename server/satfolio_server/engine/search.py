"""Drives the policy with real processes, in one lane for each core that the request may use."""

import asyncio
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Compute, Run, SearchState
from satfolio_server.engine.members import Members
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.execution import Execution, Paused
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Answer, Measure, Measured, Verdict

_FINAL = (Verdict.SAT, Verdict.UNSAT, Verdict.PROOF_TOO_LARGE)
_LONGEST_FROM_TEXT = 0.1
"""After this long, other cores may join in, and a timeout's reply knows the formula's size."""


@dataclass(frozen=True)
class Found:
    answer: Answer
    by: str


async def measure(
    runtime: Runtime, parsed: Parsed, group: str, seconds: float, trace: Trace, lease: CoreLease
) -> Measured | None:
    with runtime.execution(Measure(group, parsed.shape), parsed.file.descriptor) as execution:
        outcome = await trace.run(Stage.FEATURES, group, execution, seconds, lease)
    return outcome if isinstance(outcome, Measured) else None


@dataclass
class Search:
    runtime: Runtime
    portfolio: Portfolio
    state: SearchState
    members: Members
    trace: Trace
    lease: CoreLease
    probes_refute: bool
    """False if UNSAT needs evidence, which a probing feature group cannot give."""

    def __post_init__(self) -> None:
        self._timeout = self.state.timeout
        self._seconds_before: float | None = None
        self._busy_lanes = 0

    async def try_from_text(self) -> Found | None:
        """Run the plan's first slice before the formula is stored. Most small formulas need no more."""
        action = next_action(self.portfolio, self.state)
        if not isinstance(action, Run) or not (execution := self.members.execution_from_text(action.solver)):
            return None
        self.trace.passed(Stage.UPLOAD)
        with self.trace.waiting(Stage.QUEUE):
            await self.lease.take()
        self._seconds_before = self.trace.seconds - self.lease.waited
        return await self._run(
            Run(action.solver, min(action.until, _LONGEST_FROM_TEXT), action.role), execution, self.lease
        )

    async def follow(self, parsed: Parsed, cores: int) -> Found | None:
        """None when the policy has nothing left to try."""
        self._parsed, self._slice_ended = parsed, asyncio.Event()
        self.state.load_seconds = parsed.load_seconds
        if cores == 1:
            return await self._lane(self.lease)
        first = asyncio.create_task(self._lane(self.lease))
        lanes = {first, *(asyncio.create_task(self._spare_lane()) for _ in range(cores - 1))}
        try:
            while first in lanes:
                ended, lanes = await asyncio.wait(lanes, return_when=asyncio.FIRST_COMPLETED)
                if found := next(filter(None, [lane.result() for lane in ended]), None):
                    return found
            return None
        finally:
            for lane in lanes:
                lane.cancel()
            await asyncio.gather(*lanes, return_exceptions=True)

    async def _spare_lane(self) -> Found | None:
        with self.runtime.lease(spare=True) as lease:
            return await self._lane(lease)

    async def _lane(self, lease: CoreLease) -> Found | None:
        while True:
            if lease.spare:
                await lease.take()  # Before choosing, or the best solver might wait for a core that never comes.
            self._update_state()
            if action := next_action(self.portfolio, self.state):
                self._busy_lanes += 1
                if isinstance(action, Compute):
                    found = await self._compute(action, lease)
                else:
                    found = await self._run(action, self.members.execution_of(action.solver, self._parsed), lease)
                self._busy_lanes -= 1
                self._slice_ended.set()
                if found:
                    return found
            elif lease.spare or not self._busy_lanes:
                return None
            else:
                lease.release()
                self._slice_ended.clear()
                await self._slice_ended.wait()

    def _update_state(self) -> None:
        """The upload, the parsing and making way for others shorten the timeout, but use up none of the plan."""
        state, seconds = self.state, self.trace.seconds
        if self._seconds_before is None:
            self._seconds_before = seconds - self.lease.waited
        lost = self._seconds_before + self.lease.waited
        state.elapsed, state.timeout = seconds - lost, self._timeout - lost
        for name, execution in self.members.executions.items():
            state.kept[name] = execution.usage.seconds

    async def _compute(self, action: Compute, lease: CoreLease) -> Found | None:
        self.state.measured[action.step] = None
        measured = await measure(self.runtime, self._parsed, action.step, action.seconds, self.trace, lease)
        self.state.measured[action.step] = measured.values if measured else None
        self.state.feature_seconds += self.trace.steps[-1].seconds
        if measured and measured.answer and (self.probes_refute or measured.answer.verdict is Verdict.SAT):
            return Found(measured.answer, action.step)
        return None

    async def _run(self, action: Run, execution: Execution[Answer], lease: CoreLease) -> Found | None:
        name, state = action.solver, self.state
        reached = state.reached[name]
        state.running.add(name)
        state.reached[name] = action.until
        outcome = await self.trace.run(Stage[action.role.name], name, execution, action.until, lease)
        state.running.remove(name)
        if isinstance(outcome, Answer) and outcome.verdict in _FINAL:
            return Found(outcome, name)
        if not isinstance(outcome, Paused):
            state.failed.add(name)
        elif outcome is Paused.CUT_SHORT:
            state.reached[name] = max(reached, execution.usage.seconds)
            if lease.must_yield:  # This solver may deserve another lane more than the one that has it.
                for other in state.running:
                    self.members.executions[other].interrupt()
        return None
