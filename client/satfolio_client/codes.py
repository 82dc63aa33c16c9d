"""Turns gRPC's status codes into the client's errors."""

from collections.abc import Iterable
from typing import cast

import grpc

from satfolio_client.errors import (
    AccessDenied,
    InvalidInput,
    LimitExceeded,
    NotFound,
    NotPossible,
    Overloaded,
    SatfolioError,
    Unavailable,
)

RETRY_HINT = "grpc-retry-pushback-ms"
_BY_CODE = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidInput,
    grpc.StatusCode.RESOURCE_EXHAUSTED: LimitExceeded,
    grpc.StatusCode.UNAUTHENTICATED: AccessDenied,
    grpc.StatusCode.PERMISSION_DENIED: AccessDenied,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.FAILED_PRECONDITION: NotPossible,
}
_NO_ANSWER = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def translate(error: grpc.RpcError, address: str, likely_cause: str | None) -> SatfolioError:
    code, details = error.code(), error.details()
    if hint := dict(cast(Iterable[tuple[str, str]], error.trailing_metadata() or ())).get(RETRY_HINT):
        overloaded = Overloaded(details)
        overloaded.retry_after = int(hint) / 1000
        return overloaded
    if code in _NO_ANSWER:
        cause = f"{likely_cause} ({details})" if likely_cause else details
        return Unavailable(f"no answer from the daemon at {address}: {cause}")
    return _BY_CODE[code](details) if code in _BY_CODE else SatfolioError(f"{code.name}: {details}")
