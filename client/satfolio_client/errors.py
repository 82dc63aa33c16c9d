"""Why a call failed. UNKNOWN is a result, not an error."""

from collections.abc import Iterable
from typing import cast

import grpc

RETRY_HINT = "grpc-retry-pushback-ms"


class SatfolioError(Exception):
    pass


class InvalidInput(SatfolioError, ValueError):
    """The formula or an option is malformed."""


class LimitExceeded(SatfolioError):
    """The request is past one of the daemon's limits. Trying again will not help."""


class Overloaded(SatfolioError):
    """The daemon has no room now. Try again later."""


class Unavailable(SatfolioError, ConnectionError):
    """The daemon cannot be reached, has stopped answering or is shutting down."""


def translate(error: grpc.RpcError, address: str) -> SatfolioError:
    code, details = error.code(), error.details()
    if code == grpc.StatusCode.INVALID_ARGUMENT:
        return InvalidInput(details)
    if code == grpc.StatusCode.RESOURCE_EXHAUSTED:
        may_retry = RETRY_HINT in dict(cast(Iterable[tuple[str, str]], error.trailing_metadata() or ()))
        return Overloaded(details) if may_retry else LimitExceeded(details)
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
        return Unavailable(f"no answer from the daemon at {address}: {details}")
    return SatfolioError(f"{code.name}: {details}")
