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
from satfolio_server.service.access import Right
from satfolio_server.service.calls import Call, CallGuard, Context
from satfolio_server.service.options import request_from
from satfolio_server.service.sampling import Sampler
from satfolio_server.service.transfers import Incoming, Outgoing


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
            # The message and this copy stay for as long as the call does.
            with admission.work(), admission.place(), self.engine.runtime.ledger.holding(2 * len(formula)):
                request = request_from(options, formula, settings, context.time_remaining(), self.sampler)
                return self._reply(await self.engine.solve(request), call)

    async def SolveChunked(self, _: object, context: Context) -> None:
        settings, admission = self.engine.settings, self.guard.admission
        incoming, outgoing = Incoming(context, settings.stall_timeout), Outgoing(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.work(), admission.place():
                options, left = await incoming.options(), context.time_remaining()
                request = request_from(
                    options, incoming.parts(), settings, left, self.sampler, outgoing.proof, outgoing.progress
                )
                await outgoing.result(self._reply(await self.engine.solve(request), call))

    async def Explain(self, _: object, context: Context) -> pb.ExplainResponse:
        settings, admission = self.engine.settings, self.guard.admission
        incoming = Incoming(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.work(), admission.place():
                request = request_from(await incoming.options(), incoming.parts(), settings, context.time_remaining())
                explanation = await self.engine.explain(request)
            if Right.ADMIN not in call.caller.rights:  # The names of training formulas may be confidential.
                explanation = replace(explanation, similar=tuple(replace(n, name="") for n in explanation.similar))
            return wire.explanation_message(explanation)

    async def Session(self, _: object, context: Context) -> None:
        settings, admission = self.engine.settings, self.guard.admission
        outgoing = Outgoing(context, settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.place(), Session(self.engine.runtime, settings) as session:
                while message := await _next_of_session(context, settings.default_timeout):
                    with admission.work():
                        session.add(message.literals)
                        if message.HasField("query"):
                            request = request_from(message.query, b"", settings, context.time_remaining())
                            reply = self._reply(await session.solve(request), call, is_query=True)
                            await outgoing.result(reply, whole_if_small=True)

    async def Describe(self, _: object, context: Context) -> pb.Description:
        async with self.guard.call(context, Right.SOLVE):
            return pb.Description(workers=self.engine.runtime.cores.count, bundle=self.engine.bundle.digest)

    def _reply(self, result: Result, call: Call, is_query: bool = False) -> pb.SolveResponse:
        self.guard.answered(result, call.id, call.caller.name, is_query)
        return wire.result_message(result, call.id)


async def _next_of_session(context: Context, idle_seconds: float) -> pb.SessionRequest | None:
    try:
        async with asyncio.timeout(idle_seconds):
            message = await context.read()
    except TimeoutError:
        raise ClosingError(f"the session was idle for {idle_seconds:g} s (default-timeout)") from None
    return message if isinstance(message, pb.SessionRequest) else None
