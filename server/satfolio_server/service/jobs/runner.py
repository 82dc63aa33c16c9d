"""Solves queued jobs in order, as many at a time as there are cores."""

import asyncio
import contextlib
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import BinaryIO, TypeVar

import structlog

from satfolio_client import wire
from satfolio_client.results import JobState, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import ClosingError, LimitError, OverloadError, StateError, UserError
from satfolio_server.service.calls import CallGuard, log_defect, new_request_id
from satfolio_server.service.jobs.files import append, make_durable, open_if_intact
from satfolio_server.service.jobs.record import JobRecord, Outcome, start_fingerprint
from satfolio_server.service.jobs.store import JobStore
from satfolio_server.service.options import request_from
from satfolio_server.service.sampling import Sampler
from satfolio_server.service.state_folder import naming_disk_errors

Value = TypeVar("Value")

_SECONDS_BETWEEN_TRIES = 1
_SECONDS_BETWEEN_PRUNINGS = 60

log = structlog.get_logger()


class JobRunner:
    def __init__(self, store: JobStore, engine: Engine, guard: CallGuard, sampler: Sampler | None) -> None:
        self._store = store
        self._engine = engine
        self._guard = guard
        self._sampler = sampler
        self._solving: dict[str, asyncio.Task[Outcome]] = {}

    async def run(self) -> None:
        """Until it is cancelled. Jobs that are running then go back to the queue.

        If the database breaks, this ends early, and the daemon goes on serving everything but jobs.
        """
        try:
            await self._run()
        except Exception as error:
            if not self._store.is_halted:
                log_defect(error, request_id := new_request_id())
                self._store.halt(f"the daemon failed; its log has the request {request_id}")

    def abandon(self, job_id: str) -> None:
        if task := self._solving.get(job_id):
            task.cancel()

    async def _run(self) -> None:
        store = self._store
        await _persist(lambda: store.do(partial(store.table.requeue_running, after_crash=True)))
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._prune())
                for _ in range(self._engine.runtime.cores.count):
                    group.create_task(self._work())
        finally:
            with contextlib.suppress(LimitError, StateError):  # The next start requeues them too.
                await store.do(partial(store.table.requeue_running, after_crash=False))

    async def _prune(self) -> None:
        while True:
            await _persist(lambda: self._store.do(self._store.table.prune))
            await asyncio.sleep(min(_SECONDS_BETWEEN_PRUNINGS, self._engine.settings.job_retention / 2))

    async def _work(self) -> None:
        store = self._store
        with contextlib.suppress(ClosingError):
            while True:
                store.submitted.clear()
                with self._guard.admission.work(is_request=False):
                    if metrics := self._guard.metrics:
                        metrics.unfinished_jobs.set(await _persist(lambda: store.do(store.table.count_unfinished)))
                    if started := await _persist(lambda: store.do(store.table.start_next)):
                        await self._carry_out(*started)
                if not started:
                    await store.submitted.wait()

    async def _carry_out(self, job: JobRecord, options: bytes) -> None:
        task = self._solving[job.id] = asyncio.create_task(self._outcome(job, options))
        try:
            await asyncio.wait([task])
        finally:
            del self._solving[job.id]
            task.cancel()
        if not task.cancelled():
            await _persist(lambda: self._store.finish(job.id, task.result()))

    async def _outcome(self, job: JobRecord, options: bytes) -> Outcome:
        request_id = new_request_id()  # Not the job's id: that is logged nowhere, since it gives access to the job.
        path = self._store.table.formula_of(job.id)
        while True:
            try:
                with naming_disk_errors():
                    if not (formula := await open_if_intact(path, start_fingerprint(options), job.fingerprint)):
                        return Outcome.of_damage("formula")
                    with formula:
                        return await self._solve(job, formula, pb.Options.FromString(options), request_id)
            except OverloadError:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            except UserError as error:
                return Outcome(JobState.FAILED, error_kind=type(error).__name__, error=str(error))
            except Exception as error:
                log_defect(error, request_id)
                return Outcome(JobState.FAILED, error=f"the daemon failed; its log has the request {request_id}")

    async def _solve(self, job: JobRecord, formula: BinaryIO, options: pb.Options, request_id: str) -> Outcome:
        proof_digest = hashlib.sha256()
        with self._store.table.proof_of(job.id).open("wb") if options.proof else contextlib.nullcontext() as proof:

            async def keep(part: bytes) -> None:
                assert proof
                await asyncio.to_thread(append, proof, part, proof_digest)

            request = request_from(options, formula.fileno(), self._engine.settings, None, self._sampler, keep)
            result = await self._engine.solve(request)
            reply = wire.result_message(result, request_id).SerializeToString()
            outcome = Outcome(JobState.DONE, result.status.name, result=reply)
            if proof and result.status is Status.UNSAT:
                await asyncio.to_thread(make_durable, proof, self._store.table.folder)
                outcome = replace(outcome, proof_digest=proof_digest.digest(), proof_size=proof.tell())
        self._guard.answered(result, request_id, job.owner)
        return outcome


async def _persist(attempt: Callable[[], Awaitable[Value]]) -> Value:
    """A full disk delays a job's progress, but loses none of it."""
    while True:
        try:
            return await attempt()
        except LimitError as error:
            log.error("jobs are held up", cause=str(error))
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
