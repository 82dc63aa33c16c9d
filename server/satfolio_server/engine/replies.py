"""Puts an answer, or the lack of one, into the result that callers get."""

from satfolio_client.results import End, Reason, Result, Status
from satfolio_server.engine.endings import FAILURES
from satfolio_server.engine.search import Found
from satfolio_server.engine.trace import Trace
from satfolio_server.tasks.definitions import Verdict


def result_of(
    found: Found | None,
    trace: Trace,
    timed_out: bool,
    variables: int,
    core_among: tuple[int, ...] | None,
    warnings: tuple[str, ...],
    bundle: str = "",
) -> Result:
    """`core_among` is the assumptions, if a core is wanted. It keeps their order, whoever found it."""
    if not found or found.answer.verdict is Verdict.PROOF_TOO_LARGE:
        reason = Reason.PROOF_TOO_LARGE if found else Reason.TIMEOUT if timed_out else _why_nothing_is_left(trace)
        return Result(Status.UNKNOWN, reason, "", bundle, tuple(trace.steps), warnings, trace.seconds, variables)
    status, bitmap = Status[found.answer.verdict.name], found.answer.bitmap
    core = None
    if core_among is not None and status is Status.UNSAT:
        failed = set(found.answer.core)
        core = [literal for literal in dict.fromkeys(core_among) if literal in failed]
    return Result(status, None, found.by, bundle, tuple(trace.steps), warnings, trace.seconds, variables, bitmap, core)


def _why_nothing_is_left(trace: Trace) -> Reason:
    failures = {step.end for step in trace.steps} & {*FAILURES, End.GAVE_UP}
    return Reason.OUT_OF_MEMORY if failures == {End.OUT_OF_MEMORY} else Reason.SOLVERS_FAILED
