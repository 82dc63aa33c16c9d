"""Converts between results and their messages, in both directions."""

from collections.abc import Iterable
from typing import Any

from satfolio_client.errors import SatfolioError
from satfolio_client.proof_formats import PROOF_FORMATS
from satfolio_client.results import (
    BundleHistory,
    End,
    Explanation,
    Findings,
    Job,
    JobState,
    Neighbour,
    PlannedStep,
    Prediction,
    Progress,
    Reason,
    Result,
    ServedBundle,
    Stage,
    Status,
    Step,
)
from satfolio_client.v1 import satfolio_pb2 as pb

# Every step of every reply needs these, and the enum classes are slow to ask.
_STAGES, _ENDS = {stage.value: stage for stage in Stage}, {end.value: end for end in End}
_NUMBERS = {member: member.value for member in (*Stage, *End)}
_PROOF_FORMAT_NAMES = {number: name for name, number in PROOF_FORMATS.items()}


def result_from(message: pb.SolveResponse, bitmap: bytes | None = None) -> Result:
    return Result(
        status=Status(message.status),
        reason=Reason(message.reason) if message.reason else None,
        solver=message.solver,
        bundle=message.bundle,
        trace=tuple(
            Step(_STAGES[s.stage], s.name, _ENDS[s.end], s.seconds, s.cpu_seconds, s.memory_bytes, s.detail)
            for s in message.trace
        ),
        warnings=tuple(message.warnings),
        seconds=message.seconds,
        variables=message.variables,
        bitmap=message.assignment if bitmap is None else bitmap,
        core=list(message.core.literals) if message.HasField("core") else None,
        request_id=message.request_id,
        checked=message.checked or message.status == pb.STATUS_SAT,
        proof_format=_PROOF_FORMAT_NAMES.get(message.proof_format),
        findings=_findings_from(message.findings) if message.HasField("findings") else None,
    )


def _findings_from(message: pb.Findings) -> Findings:
    return Findings(tuple(message.literals), message.conflict, dict(message.work), tuple(message.ignored_parameters))


def result_from_events(events: Iterable[pb.SolveEvent]) -> Result:
    parts: list[bytes] = []
    result = None
    for event in events:
        parts.append(event.assignment)
        result = event.result if event.HasField("result") else result
    if result is None:
        raise SatfolioError("the daemon's reply ended without a result")
    return result_from(result, b"".join(parts) or None)


def result_message(result: Result, request_id: str) -> pb.SolveResponse:
    message = pb.SolveResponse(
        status=result.status.value,  # type: ignore[arg-type]
        reason=result.reason.value if result.reason else None,  # type: ignore[arg-type]
        variables=result.variables,
        assignment=result.bitmap,
        solver=result.solver,
        bundle=result.bundle,
        warnings=result.warnings,
        seconds=result.seconds,
        core=None if result.core is None else pb.Core(literals=result.core),
        request_id=request_id,
        checked=result.checked,
        findings=vars(result.findings) if result.findings else None,
        proof_format=PROOF_FORMATS.get(result.proof_format or ""),  # type: ignore[arg-type]
    )
    for step in result.trace:
        message.trace.add(**vars(step) | {"stage": _NUMBERS[step.stage], "end": _NUMBERS[step.end]})
    return message


def explanation_from(message: pb.ExplainResponse) -> Explanation:
    return Explanation(
        bundle=message.bundle,
        features={feature.name: feature.value for feature in message.features},
        predictions=tuple(
            Prediction(p.solver, p.seconds, p.chance if p.HasField("chance") else None) for p in message.predictions
        ),
        plan=tuple(PlannedStep(Stage(step.stage), step.name, step.seconds) for step in message.plan),
        warnings=tuple(message.warnings),
        satisfiable=message.satisfiable if message.HasField("satisfiable") else None,
        similar=tuple(Neighbour(n.name, n.weight, n.solver, n.seconds) for n in message.similar),
    )


def explanation_message(explanation: Explanation) -> pb.ExplainResponse:
    return pb.ExplainResponse(
        bundle=explanation.bundle,
        features=[{"name": name, "value": value} for name, value in explanation.features.items()],
        predictions=[vars(prediction) for prediction in explanation.predictions],
        plan=[vars(step) | {"stage": step.stage.value} for step in explanation.plan],
        warnings=explanation.warnings,
        satisfiable=explanation.satisfiable,
        similar=[vars(neighbour) for neighbour in explanation.similar],
    )


def progress_from(message: pb.Progress) -> Progress:
    return Progress(message.seconds, Stage(message.stage), tuple(message.names))


def progress_message(progress: Progress) -> pb.Progress:
    return pb.Progress(seconds=progress.seconds, stage=f"STAGE_{progress.stage.name}", names=progress.names)


def job_from(message: pb.Job) -> Job:
    return Job(
        message.id,
        JobState(message.state),
        message.idempotency_key,
        message.submitted,
        message.finished or None,
        message.attempts,
        Status(message.status) if message.status else None,
        message.error,
    )


def job_message(job: Job) -> pb.Job:
    fields: dict[str, Any] = vars(job) | {"state": job.state.value, "status": job.status and job.status.value}
    return pb.Job(idempotency_key=fields.pop("key"), **fields)


def history_from(message: pb.BundleHistory) -> BundleHistory:
    return BundleHistory(
        tuple(ServedBundle(b.digest, b.origin, b.since) for b in message.bundles), tuple(message.warnings)
    )
