"""Why a call failed. UNKNOWN is a result, not an error."""

from collections.abc import Iterable
from typing import cast

import grpc

RETRY_HINT = "grpc-retry-pushback-ms"


class SatfolioError(Exception):
    pass


class InvalidInput(SatfolioError, ValueError):
    """The formula, the bundle or an option is malformed."""


class LimitExceeded(SatfolioError):
    """The request is past one of the daemon's limits. Trying again will not help."""


class Overloaded(SatfolioError):
    """The daemon has no room now, and had none at the retries."""

    retry_after = 1.0
    """The seconds that the daemon suggests."""


class Unavailable(SatfolioError, ConnectionError):
    """The daemon cannot be reached, has stopped answering or is shutting down."""


class AccessDenied(SatfolioError):
    """The credentials are missing or wrong, or lack the right."""


class NotFound(SatfolioError, LookupError):
    """This daemon has no such job for this caller."""


class NotPossible(SatfolioError):
    """Jobs are off, the job has no result, or there is no bundle to go back to."""


class Undecided(SatfolioError, TimeoutError):
    """A session's `solve` has no answer. It raises this, since a pysat program would take None for UNSAT."""


_BY_CODE = {
    grpc.StatusCode.INVALID_ARGUMENT: InvalidInput,
    grpc.StatusCode.RESOURCE_EXHAUSTED: LimitExceeded,
    grpc.StatusCode.UNAUTHENTICATED: AccessDenied,
    grpc.StatusCode.PERMISSION_DENIED: AccessDenied,
    grpc.StatusCode.NOT_FOUND: NotFound,
    grpc.StatusCode.FAILED_PRECONDITION: NotPossible,
}
_NO_ANSWER = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def translate(error: grpc.RpcError, address: str) -> SatfolioError:
    code, details = error.code(), error.details()
    if hint := dict(cast(Iterable[tuple[str, str]], error.trailing_metadata() or ())).get(RETRY_HINT):
        overloaded = Overloaded(details)
        overloaded.retry_after = int(hint) / 1000
        return overloaded
    if code in _NO_ANSWER:
        return Unavailable(f"no answer from the daemon at {address}: {details}")
    return _BY_CODE[code](details) if code in _BY_CODE else SatfolioError(f"{code.name}: {details}")
