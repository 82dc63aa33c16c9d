"""Puts an answer, or the lack of one, into the result that callers get."""

from satfolio_client.results import End, Reason, Result, Status
from satfolio_server.engine.search import Found
from satfolio_server.engine.slices import FAILURES
from satfolio_server.engine.trace import Trace
from satfolio_server.tasks.results import Verdict


def result_of(
    found: Found | None,
    trace: Trace,
    timed_out: bool,
    variables: int,
    warnings: tuple[str, ...],
    bundle: str = "",
) -> Result:
    if not found or found.answer.verdict is Verdict.PROOF_TOO_LARGE:
        reason = Reason.PROOF_TOO_LARGE if found else Reason.TIMEOUT if timed_out else _why_nothing_is_left(trace)
        return Result(Status.UNKNOWN, reason, "", bundle, tuple(trace.steps), warnings, trace.seconds, variables)
    status, bitmap = Status[found.answer.verdict.name], found.answer.bitmap
    core = None if found.answer.core is None else list(found.answer.core)
    checked, format = status is Status.SAT or found.answer.proof_is_checked, found.answer.proof_format
    format_name = format.name.lower().replace("_", "-") if format else None
    steps, seconds = tuple(trace.steps), trace.seconds
    return Result(
        status, None, found.by, bundle, steps, warnings, seconds, variables, bitmap, core, "", checked, format_name
    )


def _why_nothing_is_left(trace: Trace) -> Reason:
    failures = {step.end for step in trace.steps} & {*FAILURES, End.GAVE_UP}
    return Reason.OUT_OF_MEMORY if failures == {End.OUT_OF_MEMORY} else Reason.SOLVERS_FAILED
