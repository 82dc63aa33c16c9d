"""What every call goes through: it gets a request id, its caller is checked, and errors become gRPC status codes."""

import asyncio
import contextlib
import random
import re
import traceback
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any

import grpc
import structlog

from satfolio_client.codes import RETRY_HINT
from satfolio_client.results import Result
from satfolio_server import errors
from satfolio_server.engine.slices import FAILURES
from satfolio_server.service.access import Access, Caller, Right
from satfolio_server.service.admission import Admission
from satfolio_server.service.metrics import Metrics

Context = grpc.aio.ServicerContext[Any, Any]

_CODES = {
    errors.InputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.OverloadError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnknownCallerError: grpc.StatusCode.UNAUTHENTICATED,
    errors.ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.StateError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.ClosingError: grpc.StatusCode.UNAVAILABLE,
}
_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)

log = structlog.get_logger()


@dataclass(frozen=True)
class Call:
    id: str
    caller: Caller


def new_request_id() -> str:
    return f"{random.getrandbits(64):016x}"


def log_defect(error: Exception, request_id: str) -> None:
    """Log an unexpected exception. Its message is left out, since it may quote a formula."""
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("internal error", request_id=request_id, cause=type(error).__name__, traceback=where)


@dataclass(frozen=True)
class CallGuard:
    access: Access
    admission: Admission
    metrics: Metrics | None

    @contextlib.asynccontextmanager
    async def call(self, context: Context, right: Right) -> AsyncIterator[Call]:
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        given = metadata.get("x-request-id")
        request_id = given if given and _REQUEST_ID.fullmatch(given) else new_request_id()
        try:
            caller = self.access.identify(metadata, context)
            if right not in caller.rights:
                raise (errors.ForbiddenError if caller.name else errors.UnknownCallerError)(
                    f"this needs a caller with the right {right.value!r}"
                )
            yield Call(request_id, caller)
        except errors.UserError as error:
            cause = type(error).__name__  # The message may quote the formula.
            log.info("refused", request_id=request_id, cause=cause)
            if self.metrics:
                self.metrics.refused(cause)
            is_overload = isinstance(error, errors.OverloadError)
            hint = ((RETRY_HINT, str(round(1000 * self.admission.retry_seconds))),) if is_overload else ()
            await context.abort(_CODES[type(error)], str(error), hint)
        except Exception as error:
            if context.done() or isinstance(error, grpc.aio.BaseError):  # The caller left during a write.
                raise asyncio.CancelledError from None
            log_defect(error, request_id)
            await context.abort(grpc.StatusCode.INTERNAL, f"the daemon failed; its log has the request {request_id}")

    def answered(self, result: Result, request_id: str, caller: str, is_query: bool = False) -> None:
        for step in result.trace:
            if step.end in FAILURES:
                log.warning("step failed", request_id=request_id, name=step.name, end=step.end.name)
        (log.debug if is_query else log.info)(  # A session may ask a thousand a second.
            "answered",
            request_id=request_id,
            caller=caller,
            status=result.status.name,
            reason=result.reason.name if result.reason else None,
            solver=result.solver,
            seconds=round(result.seconds, 4),
        )
        if self.metrics:
            self.metrics.answered(result)
