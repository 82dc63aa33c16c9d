"""Drives the policy with real processes, in one lane for each core that the request may use."""

import asyncio
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Compute, Run, SearchState
from satfolio_server.engine.attempts import Attempts
from satfolio_server.engine.parsing import Input
from satfolio_server.engine.slices import run_slice
from satfolio_server.engine.trace import Trace
from satfolio_server.formula.shape import Shape
from satfolio_server.runtime.execution import Paused
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.results import Answer, Measured


@dataclass(frozen=True)
class Found:
    answer: Answer
    by: str


@dataclass
class Search:
    runtime: Runtime
    portfolio: Portfolio
    state: SearchState
    attempts: Attempts
    trace: Trace
    lease: CoreLease

    def __post_init__(self) -> None:
        self._timeout = self.state.timeout
        self._seconds_before: float | None = None
        self._busy_lanes = 0

    async def start_unparsed(self, formula: Input) -> Found | None:
        """If the plan opens with a solver, it parses a small input itself. Most such requests need no second task."""
        self._update_state()
        action = next_action(self.portfolio, self.state)
        if not isinstance(action, Run) or action.name not in self.state.eligible:
            return None
        self.attempts.execution(action.name, after=formula.task)
        position = len(self.trace.steps)
        found = await self._run(action, self.lease)
        if shape := formula.shape:
            self.trace.split_off_parsing(shape.parse_seconds, position)
        else:  # It did not get that far, and must not go on writing beside another parser.
            self.attempts.executions.pop(action.name).close()
            self.state.reached.clear()
            self.state.failed.clear()
        return found

    async def follow(self, shape: Shape, cores: int) -> Found | None:
        """None when the policy has nothing left to try."""
        self.state.words, self._slice_ended = shape.length, asyncio.Event()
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
                await lease.take()  # Before choosing, or the best member might wait for a core that never comes.
            self._update_state()
            if action := next_action(self.portfolio, self.state):
                self._busy_lanes += 1
                found = await (
                    self._compute(action, lease) if isinstance(action, Compute) else self._run(action, lease)
                )
                self.state.feature_seconds += self.trace.steps[-1].seconds * action.is_for_features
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
        """The upload, the parsing and waiting use up none of the plan. They shorten the timeout, unless it stops."""
        state, seconds = self.state, self.trace.seconds
        if self._seconds_before is None:
            self._seconds_before = seconds - self.lease.waited
        lost = self._seconds_before + self.lease.waited
        state.elapsed, state.timeout = seconds - lost, self._timeout - lost
        if self.lease.stops_while_waiting:
            state.timeout += self.lease.waited
        for name, execution in self.attempts.executions.items():
            state.kept[name] = execution.usage.seconds

    async def _compute(self, action: Compute, lease: CoreLease) -> Found | None:
        self.state.measured[action.step] = None
        with self.attempts.measuring(action.step) as execution:
            outcome = await run_slice(execution, action.seconds, lease, self.trace, Stage.FEATURES, action.step)
        if not isinstance(outcome, Measured):
            return None
        self.state.measured[action.step] = outcome.values
        return Found(outcome.answer, action.step) if outcome.answer else None

    async def _run(self, action: Run, lease: CoreLease) -> Found | None:
        name, state, execution = action.name, self.state, self.attempts.execution(action.name)
        reached = state.reached[name]
        state.running.add(name)
        state.reached[name] = action.until
        outcome = await run_slice(execution, action.until, lease, self.trace, Stage[action.role.name], name)
        state.running.remove(name)
        if isinstance(outcome, Answer) and outcome.ends_the_search:
            return Found(outcome, state.only or name)
        if outcome is not Paused.PAUSED:
            state.reached[name] = max(reached, execution.usage.seconds)
        if not isinstance(outcome, Paused):
            (state.made if self.attempts.keep_form(name, outcome) else state.failed).add(name)
        elif outcome is Paused.CUT_SHORT and lease.must_yield:
            for other in state.running:  # This attempt may deserve another lane more than the one that has it.
                self.attempts.executions[other].interrupt()
        return None
