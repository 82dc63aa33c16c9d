"""Drives the policy with real processes, in one lane for each core that the request may use."""

import asyncio
import time
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.situation import Compute, Run, Situation
from satfolio_server.engine.members import Members
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.cores import Turn
from satfolio_server.runtime.job import Paused
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.orders import Answer, Measure, Measured, Verdict

_FINAL = (Verdict.SAT, Verdict.UNSAT, Verdict.PROOF_TOO_LARGE)


@dataclass(frozen=True)
class Found:
    answer: Answer
    by: str


async def measure(
    runtime: Runtime, parsed: Parsed, group: str, seconds: float, trace: Trace, turn: Turn
) -> Measured | None:
    with runtime.job(Measure(group, parsed.shape), parsed.file.descriptor) as job:
        outcome = await trace.run(Stage.FEATURES, group, job, seconds, turn)
    return outcome if isinstance(outcome, Measured) else None


@dataclass
class Search:
    runtime: Runtime
    portfolio: Portfolio
    situation: Situation
    members: Members
    parsed: Parsed
    trace: Trace
    turn: Turn
    probes_refute: bool
    """False if UNSAT needs evidence, which a probing feature group cannot give."""

    def __post_init__(self) -> None:
        self._started, self._timeout, self._waited_before = time.monotonic(), self.situation.timeout, self.turn.waited
        self._busy_lanes = 0
        self._slice_ended = asyncio.Event()

    async def follow(self, cores: int) -> Found | None:
        """None when the policy has nothing left to try."""
        if cores == 1:
            return await self._lane(self.turn)
        first = asyncio.create_task(self._lane(self.turn))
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
        with self.runtime.turn(spare=True) as turn:
            return await self._lane(turn)

    async def _lane(self, turn: Turn) -> Found | None:
        while True:
            if turn.spare:
                await turn.take()  # Before choosing, or the best solver might wait for a core that never comes.
            self._update_situation()
            if action := next_action(self.portfolio, self.situation):
                self._busy_lanes += 1
                found = await (self._compute(action, turn) if isinstance(action, Compute) else self._run(action, turn))
                self._busy_lanes -= 1
                self._slice_ended.set()
                if found:
                    return found
            elif turn.spare or not self._busy_lanes:
                return None
            else:
                turn.release()
                self._slice_ended.clear()
                await self._slice_ended.wait()

    def _update_situation(self) -> None:
        """Time spent making way for others shortens the timeout, but uses up none of the plan."""
        situation, waited = self.situation, self.turn.waited - self._waited_before
        situation.elapsed, situation.timeout = time.monotonic() - self._started - waited, self._timeout - waited
        for name, job in self.members.jobs.items():
            situation.kept[name] = job.usage.seconds

    async def _compute(self, action: Compute, turn: Turn) -> Found | None:
        self.situation.measured[action.step] = None
        measured = await measure(self.runtime, self.parsed, action.step, action.seconds, self.trace, turn)
        self.situation.measured[action.step] = measured.values if measured else None
        self.situation.feature_seconds += self.trace.steps[-1].seconds
        if measured and measured.answer and (self.probes_refute or measured.answer.verdict is Verdict.SAT):
            return Found(measured.answer, action.step)
        return None

    async def _run(self, action: Run, turn: Turn) -> Found | None:
        name, situation = action.solver, self.situation
        job, reached = self.members.job_of(name, self.parsed), situation.reached[name]
        situation.running.add(name)
        situation.reached[name] = action.until
        outcome = await self.trace.run(Stage[action.role.name], name, job, action.until, turn)
        situation.running.remove(name)
        if isinstance(outcome, Answer) and outcome.verdict in _FINAL:
            return Found(outcome, name)
        if not isinstance(outcome, Paused):
            situation.failed.add(name)
        elif outcome is Paused.CUT_SHORT:
            situation.reached[name] = max(reached, job.usage.seconds)
            if turn.must_yield:  # This solver may deserve another lane more than the one that has it.
                for other in situation.running:
                    self.members.jobs[other].interrupt()
        return None
