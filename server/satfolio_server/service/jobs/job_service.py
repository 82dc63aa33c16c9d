"""The Jobs service."""

import asyncio
import hashlib
from dataclasses import dataclass

from satfolio_client import wire
from satfolio_client.reading import CHUNK_BYTES
from satfolio_client.results import JobState
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import InputError, LimitError, StateError
from satfolio_server.service.access import Right
from satfolio_server.service.calls import CallGuard, Context
from satfolio_server.service.jobs.files import open_if_intact
from satfolio_server.service.jobs.record import Outcome
from satfolio_server.service.jobs.runner import JobRunner
from satfolio_server.service.jobs.store import JobStore
from satfolio_server.service.options import request_from
from satfolio_server.service.transfers import Incoming, Outgoing

_LONGEST_KEY = 200
_REFUSALS = {kind.__name__: kind for kind in (InputError, LimitError)}


@dataclass(frozen=True)
class JobService:
    guard: CallGuard
    engine: Engine
    jobs: tuple[JobStore, JobRunner] | None

    async def Submit(self, _: object, context: Context) -> pb.Job:
        incoming, admission = Incoming(context, self.engine.settings.stall_timeout), self.guard.admission
        async with self.guard.call(context, Right.SOLVE) as call:
            with admission.work(is_request=False), admission.place(call):
                store, options = self._jobs()[0], await incoming.options()
                if len(options.idempotency_key) > _LONGEST_KEY:
                    raise InputError(f"an idempotency key has at most {_LONGEST_KEY} characters")
                # Bad options are refused now, and not when the job starts.
                self.engine.initial_state(request_from(options, b"", self.engine.settings, on_proof=_discard))
                return wire.job_message(await store.submit(call.caller.name, options, incoming.parts()))

    async def Get(self, name: pb.JobName, context: Context) -> pb.Job:
        async with self.guard.call(context, Right.SOLVE) as call:
            store = self._jobs()[0]
            return wire.job_message(await store.do_for(call.caller.name, store.table.get, name.id, call.caller.name))

    async def Wait(self, name: pb.JobName, context: Context) -> None:
        outgoing = Outgoing(context, self.engine.settings.stall_timeout)
        async with self.guard.call(context, Right.SOLVE) as call:
            store = self._jobs()[0]
            outcome = await store.wait(name.id, call.caller.name)
            if outcome.state is not JobState.DONE:
                raise _REFUSALS.get(outcome.error_kind, StateError)(outcome.error or "the job was cancelled")
            if len(outcome.result) > CHUNK_BYTES:
                call.account.grow(len(outcome.result))
                call.account.adjust(2 * len(outcome.result))  # It is copied twice on its way out.
            if outcome.proof_digest:
                proof = await open_if_intact(store.table.proof_of(name.id), hashlib.sha256(), outcome.proof_digest)
                if not proof:
                    failure = await store.do(store.table.fail_as_damaged, name.id, call.caller.name, "proof")
                    raise StateError(failure.error)
                with proof:
                    while part := await asyncio.to_thread(proof.read, CHUNK_BYTES):
                        await outgoing.proof(part)
            reply = pb.SolveResponse.FromString(outcome.result)
            await outgoing.result(reply, reply.assignment)

    async def Cancel(self, name: pb.JobName, context: Context) -> pb.Job:
        async with self.guard.call(context, Right.SOLVE) as call:
            store, runner = self._jobs()
            await store.do_for(call.caller.name, store.table.get, name.id, call.caller.name)

            async def cancel() -> None:
                await store.finish(name.id, Outcome(JobState.CANCELLED))
                runner.abandon(name.id)

            await asyncio.shield(cancel())
            return wire.job_message(await store.do_for(call.caller.name, store.table.get, name.id, call.caller.name))

    async def List(self, _: object, context: Context) -> None:
        async with self.guard.call(context, Right.SOLVE) as call:
            store, owner = self._jobs()[0], call.caller.name
            for job in await store.do_for(owner, store.table.of_owner, owner) if owner else ():
                await context.write(wire.job_message(job))

    def _jobs(self) -> tuple[JobStore, JobRunner]:
        if not self.jobs:
            raise StateError("this daemon keeps no jobs: start it with --state-dir")
        return self.jobs


async def _discard(_: bytes) -> None:
    pass
