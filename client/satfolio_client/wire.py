"""Converts between results and their messages, in both directions."""

from collections.abc import Iterable

from satfolio_client.errors import SatfolioError
from satfolio_client.results import (
    End,
    Explanation,
    Neighbour,
    PlannedStep,
    Prediction,
    Reason,
    Result,
    Stage,
    Status,
    Step,
)
from satfolio_client.v1 import satfolio_pb2 as pb

DEFAULT_ADDRESS = "127.0.0.1:50051"
CHANNEL_OPTIONS = (
    ("grpc.max_receive_message_length", 64 << 20),  # A small formula can declare very many variables.
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Notice a vanished daemon during a long, silent solve. The daemon permits pings this frequent.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
)


def result_from(message: pb.SolveResponse, bitmap: bytes | None = None) -> Result:
    return Result(
        status=Status(message.status),
        reason=Reason(message.reason) if message.reason else None,
        solver=message.solver,
        bundle=message.bundle,
        trace=tuple(
            Step(Stage(s.stage), s.name, End(s.end), s.seconds, s.cpu_seconds, s.memory_bytes, s.detail)
            for s in message.trace
        ),
        warnings=tuple(message.warnings),
        seconds=message.seconds,
        variables=message.variables,
        bitmap=message.assignment if bitmap is None else bitmap,
    )


def result_from_events(events: Iterable[pb.SolveEvent]) -> Result:
    parts: list[bytes] = []
    result = None
    for event in events:
        parts.append(event.assignment)
        result = event.result if event.HasField("result") else result
    if result is None:
        raise SatfolioError("the daemon's reply ended without a result")
    return result_from(result, b"".join(parts))


def result_message(result: Result) -> pb.SolveResponse:
    message = pb.SolveResponse(
        status=result.status.value,  # type: ignore[arg-type]
        reason=result.reason.value if result.reason else None,  # type: ignore[arg-type]
        variables=result.variables,
        assignment=result.bitmap,
        solver=result.solver,
        bundle=result.bundle,
        warnings=result.warnings,
        seconds=result.seconds,
    )
    for step in result.trace:
        message.trace.add(**vars(step) | {"stage": step.stage.value, "end": step.end.value})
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
