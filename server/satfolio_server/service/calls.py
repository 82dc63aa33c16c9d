"""What every call goes through: it gets a request id, its caller is checked, and errors become gRPC status codes."""

import asyncio
import contextlib
import random
import re
import traceback
from collections.abc import AsyncIterator
from typing import Any

import grpc
import structlog

from satfolio_client.codes import RETRY_HINT
from satfolio_client.results import Result
from satfolio_server import errors
from satfolio_server.engine.slices import FAILURES
from satfolio_server.runtime.account import Account
from satfolio_server.runtime.ledger import Ledger
from satfolio_server.service.access import Caller, Right
from satfolio_server.service.admission import Admission, Call
from satfolio_server.service.credentials import Credentials
from satfolio_server.service.descriptors import naming_exhaustion
from satfolio_server.service.metrics import Metrics
from satfolio_server.service.revocation import revocable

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
_SECONDS_TO_SEND_AN_ERROR = 2

log = structlog.get_logger()


def new_request_id() -> str:
    return f"{random.getrandbits(64):016x}"


def log_defect(error: Exception, request_id: str) -> None:
    """Log an unexpected exception. Its message is left out, since it may quote a formula."""
    where = "".join(traceback.format_tb(error.__traceback__))
    log.error("internal error", request_id=request_id, cause=type(error).__name__, traceback=where)


class CallGuard:
    def __init__(self, credentials: Credentials, admission: Admission, ledger: Ledger, metrics: Metrics | None) -> None:
        self.admission = admission
        self.metrics = metrics
        self._credentials = credentials
        self._ledger = ledger
        self._open: dict[Call, tuple[Context, Right]] = {}
        credentials.on_change = self._check_open_calls

    @contextlib.asynccontextmanager
    async def call(self, context: Context, right: Right) -> AsyncIterator[Call]:
        metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
        given, caller = metadata.get("x-request-id"), None
        request_id = given if given and _REQUEST_ID.fullmatch(given) else new_request_id()
        try:
            _check_right(caller := self._credentials.access.identify(metadata, context), right)
            async with revocable() as revoke:
                # Anonymous callers are told apart by their address, less its port.
                with Account(self._ledger, caller.name or context.peer().rpartition(":")[0], revoke) as account:
                    self._open[call := Call(request_id, caller, account, revoke)] = context, right
                    try:
                        with naming_exhaustion():
                            yield call
                    finally:
                        del self._open[call]
        except errors.UserError as error:
            code, message, trailers = self._refusal(error, request_id, caller, context)
        except Exception as error:
            if context.done() or isinstance(error, grpc.aio.BaseError):  # The caller left during a write.
                raise asyncio.CancelledError from None
            log_defect(error, request_id)
            code, message = grpc.StatusCode.INTERNAL, f"the daemon failed; its log has the request {request_id}"
            trailers = ()
        else:
            return
        try:
            async with asyncio.timeout(_SECONDS_TO_SEND_AN_ERROR):
                await context.abort(code, message, trailers)
        except TimeoutError:  # It is stuck behind a reply that the caller does not read.
            raise asyncio.CancelledError from None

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

    def _refusal(
        self, error: errors.UserError, request_id: str, caller: Caller | None, context: Context
    ) -> tuple[grpc.StatusCode, str, tuple[tuple[str, str], ...]]:
        cause = type(error).__name__  # The message may quote the formula.
        log.info("refused", request_id=request_id, caller=caller and caller.name, peer=context.peer(), cause=cause)
        if self.metrics:
            self.metrics.refused(cause)
        if not isinstance(error, errors.OverloadError):
            return _CODES[type(error)], str(error), ()
        return _CODES[type(error)], str(error), ((RETRY_HINT, str(round(1000 * self.admission.retry_seconds(error)))),)

    def _check_open_calls(self) -> None:
        """A session or a long solve does not outlast its credentials."""
        for call, (context, right) in self._open.items():
            try:
                _check_right(
                    self._credentials.access.identify(dict(context.invocation_metadata() or ()), context), right
                )
            except errors.UserError as error:
                call.revoke(error)


def _check_right(caller: Caller, right: Right) -> None:
    if right not in caller.rights:
        kind = errors.ForbiddenError if caller.name else errors.UnknownCallerError
        raise kind(f"this needs a caller with the right {right.value!r}")
