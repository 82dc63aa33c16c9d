"""Runs one slice of an execution, and names how it ended, for traces and recorded runs alike."""

import time

from satfolio_client.results import End, Stage, Step
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.execution import Execution, Paused, Value
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.tasks.results import Answer, Measured

FAILURES = (End.CRASHED, End.OUT_OF_MEMORY, End.WRONG_ASSIGNMENT)


async def run_slice(
    execution: Execution[Value], until: float, lease: CoreLease | None, trace: Trace, stage: Stage, name: str
) -> Value | Failure | Paused:
    """The trace gets its step even if the deadline interrupts it. Time spent preempted becomes a queue step.

    The step also tells of any eviction since the last one.
    """
    started, cpu_before, waited_before = time.monotonic(), execution.usage.cpu_seconds, lease.waited if lease else 0.0
    outcome: Value | Failure | Paused = Paused.PAUSED
    trace.begin(stage, name, lease)
    try:
        outcome = await execution.run(until, lease)
        return outcome
    finally:
        if waited := (lease.waited if lease else 0.0) - waited_before:
            trace.steps.append(Step(Stage.QUEUE, "", End.FINISHED, waited))
        usage, detail = execution.usage, outcome.detail if isinstance(outcome, Failure) else ""
        if lost := execution.lost_seconds:
            note = f"evicted to make room, which cost it {lost:.3g} s of work"
            detail, execution.lost_seconds = f"{detail}; {note}" if detail else note, 0.0
        seconds, cpu_seconds = time.monotonic() - started - waited, max(0.0, usage.cpu_seconds - cpu_before)
        trace.end(Step(stage, name, end_of(outcome), seconds, cpu_seconds, usage.memory_bytes, detail))


def end_of(outcome: object) -> End:
    match outcome:
        case Answer(verdict) | Measured(answer=Answer(verdict)):
            return End[verdict.name]
        case Failure():
            return End.OUT_OF_MEMORY if outcome.out_of_memory else End.CRASHED
        case Paused():
            return End.TIME_UP
    return End.FINISHED
