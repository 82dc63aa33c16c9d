"""The Solver service: messages in, and the engine's answers out."""

import asyncio
from dataclasses import dataclass, replace

from satfolio_client import wire
from satfolio_client.results import Result
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.engine.request import check_upload_size
from satfolio_server.engine.session import Session
from satfolio_server.errors import ClosingError
from satfolio_server.runtime.account import Account
from satfolio_server.service.access import Right
from satfolio_server.service.admission import Call
from satfolio_server.service.calls import CallGuard, Context
from satfolio_server.service.options import request_from
from satfolio_server.service.questions import question_from
from satfolio_server.service.sampling import Sampler
from satfolio_server.service.transfers import Incoming, Outgoing
from satfolio_server.text.sizes import KIB

_SMALL_REPLY = 32 * KIB
"""It fits in the smallest flow-control window, so it leaves at once."""
_COPIES_OF_A_REPLY = 3
"""The message, its bytes, and gRPC's buffer."""


@dataclass(frozen=True)
class SolverService:
    guard: CallGuard
    engine: Engine
    sampler: Sampler | None

    async def Solve(self, message: pb.SolveRequest, context: Context) -> pb.SolveResponse:
        settings, admission = self.engine.settings, self.guard.admission
        async with self.guard.call(context, Right.SOLVE) as call:
            options, formula = message.options, message.formula
            check_upload_size(len(formula), settings)
            with admission.work(), admission.place(call):
                call.account.grow(2 * len(formula), is_upload=True)  # The message and this copy of it.
                request = request_from(options, formula, settings, context.time_remaining(), self.sampler)
                result = await self.engine.solve(replace(request, reply_copies=_COPIES_OF_A_REPLY), call.account)
            if len(result.bitmap) > _SMALL_REPLY:
                _count_until_sent(_COPIES_OF_A_REPLY * len(result.bitmap), call, context)
            return self._reply(result, call)

    async def SolveChunked(self, _: object, context: Context) -> None:
        settings, admission = self.engine.settings, self.guard.admission
        incoming, outgoing = Incoming(context, settings.stall_timeout), Outgoing(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.work(), admission.place(call):
                options, left = await incoming.options(), context.time_remaining()
                request = request_from(
                    options, incoming.parts(), settings, left, self.sampler, outgoing.proof, outgoing.progress
                )
                result = await self.engine.solve(request, call.account)
                await outgoing.result(self._reply(replace(result, bitmap=b""), call), result.bitmap)

    async def Explain(self, _: object, context: Context) -> pb.ExplainResponse:
        settings, admission = self.engine.settings, self.guard.admission
        incoming = Incoming(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.work(), admission.place(call):
                options, left = await incoming.options(), context.time_remaining()
                request = request_from(options, incoming.parts(), settings, left)
                explanation = await self.engine.explain(request, call.account)
            if Right.ADMIN not in call.caller.rights:  # The names of training formulas may be confidential.
                explanation = replace(explanation, similar=tuple(replace(n, name="") for n in explanation.similar))
            return wire.explanation_message(explanation)

    async def Session(self, _: object, context: Context) -> None:
        settings, admission = self.engine.settings, self.guard.admission
        outgoing = Outgoing(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with (
                admission.place(call),
                Session(self.engine.runtime.on_behalf_of(call.account), settings) as session,
            ):
                while message := await _next_of_session(call, context, settings.default_timeout):
                    with admission.work():
                        session.add(message.literals, message.phases)
                        if message.HasField("query"):
                            left = context.time_remaining()
                            request = request_from(message.query, b"", settings, left, on_proof=outgoing.proof)
                            result = await session.solve(request, question_from(message), self.engine)
                            await self._send_answer(result, call, outgoing)

    async def Describe(self, _: object, context: Context) -> pb.Description:
        async with self.guard.call(context, Right.SOLVE):
            return pb.Description(workers=self.engine.runtime.cores.count, bundle=self.engine.bundle.digest)

    async def _send_answer(self, result: Result, call: Call, outgoing: Outgoing) -> None:
        """To a session's query."""
        with call.account.holding(len(result.bitmap) if len(result.bitmap) > _SMALL_REPLY else 0):
            reply = self._reply(replace(result, bitmap=b""), call, is_query=True)
            await outgoing.result(reply, result.bitmap, whole_if_small=True)

    def _reply(self, result: Result, call: Call, is_query: bool = False) -> pb.SolveResponse:
        self.guard.answered(result, call.id, call.caller.name, is_query)
        return wire.result_message(result, call.id)


def _count_until_sent(size: int, call: Call, context: Context) -> None:
    """gRPC keeps a unary reply after its handler has returned, for as long as the caller leaves it unread."""
    (account := Account(call.account.ledger, call.account.caller)).adjust(size)
    context.add_done_callback(lambda _: account.close())  # type: ignore[arg-type]


async def _next_of_session(call: Call, context: Context, idle_seconds: float) -> pb.SessionRequest | None:
    call.is_idle = True
    try:
        async with asyncio.timeout(idle_seconds):
            message = await context.read()
    except TimeoutError:
        raise ClosingError(f"the session was idle for {idle_seconds:g} s (default-timeout)") from None
    call.is_idle = False
    return message if isinstance(message, pb.SessionRequest) else None
