"""Drives the policy with real processes, in one lane for each core that the request may use."""

import asyncio
from dataclasses import dataclass

from satfolio_client.results import Stage
from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.situation import Compute, Run, Situation
from satfolio_server.engine.members import Members
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.cores import Turn
from satfolio_server.runtime.job import Job, Paused
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.orders import Answer, Measure, Measured, Verdict

_FINAL = (Verdict.SAT, Verdict.UNSAT, Verdict.PROOF_TOO_LARGE)
_LONGEST_FROM_TEXT = 0.1
"""After this long, other cores may join in, and a timeout's reply knows the formula's size."""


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
    trace: Trace
    turn: Turn
    probes_refute: bool
    """False if UNSAT needs evidence, which a probing feature group cannot give."""

    def __post_init__(self) -> None:
        self._timeout = self.situation.timeout
        self._seconds_before: float | None = None
        self._busy_lanes = 0

    async def try_from_text(self) -> Found | None:
        """Run the plan's first slice before the formula is stored. Most small formulas need no more."""
        action = next_action(self.portfolio, self.situation)
        if not isinstance(action, Run) or not (job := self.members.job_from_text(action.solver)):
            return None
        self.trace.passed(Stage.UPLOAD)
        with self.trace.waiting(Stage.QUEUE):
            await self.turn.take()
        self._seconds_before = self.trace.seconds - self.turn.waited
        return await self._run(Run(action.solver, min(action.until, _LONGEST_FROM_TEXT), action.role), job, self.turn)

    async def follow(self, parsed: Parsed, cores: int) -> Found | None:
        """None when the policy has nothing left to try."""
        self._parsed, self._slice_ended = parsed, asyncio.Event()
        self.situation.load_seconds = parsed.load_seconds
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
                if isinstance(action, Compute):
                    found = await self._compute(action, turn)
                else:
                    found = await self._run(action, self.members.job_of(action.solver, self._parsed), turn)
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
        """The upload, the parsing and making way for others shorten the timeout, but use up none of the plan."""
        situation, seconds = self.situation, self.trace.seconds
        if self._seconds_before is None:
            self._seconds_before = seconds - self.turn.waited
        lost = self._seconds_before + self.turn.waited
        situation.elapsed, situation.timeout = seconds - lost, self._timeout - lost
        for name, job in self.members.jobs.items():
            situation.kept[name] = job.usage.seconds

    async def _compute(self, action: Compute, turn: Turn) -> Found | None:
        self.situation.measured[action.step] = None
        measured = await measure(self.runtime, self._parsed, action.step, action.seconds, self.trace, turn)
        self.situation.measured[action.step] = measured.values if measured else None
        self.situation.feature_seconds += self.trace.steps[-1].seconds
        if measured and measured.answer and (self.probes_refute or measured.answer.verdict is Verdict.SAT):
            return Found(measured.answer, action.step)
        return None

    async def _run(self, action: Run, job: Job[Answer], turn: Turn) -> Found | None:
        name, situation = action.solver, self.situation
        reached = situation.reached[name]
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
