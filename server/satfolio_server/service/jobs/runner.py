"""Solves queued jobs in order, as many at a time as there are cores."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from satfolio_client import wire
from satfolio_client.results import JobState, Result
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import ClosingError, LimitError, OverloadError, UserError
from satfolio_server.service.calls import CallGuard, log_defect, new_request_id
from satfolio_server.service.jobs.store import JobStore
from satfolio_server.service.jobs.table import Outcome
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
        """Until it is cancelled. Jobs that are running then go back to the queue."""
        store = self._store
        await _persist(lambda: store.do(store.table.requeue_running, False))
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._prune())
                for _ in range(self._engine.runtime.cores.count):
                    group.create_task(self._work())
        finally:
            with contextlib.suppress(LimitError):  # The next start requeues them too.
                await store.do(store.table.requeue_running, True)

    def abandon(self, job_id: str) -> None:
        if task := self._solving.get(job_id):
            task.cancel()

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

    async def _carry_out(self, job_id: str, owner: str, options: bytes) -> None:
        task = self._solving[job_id] = asyncio.create_task(self._outcome(job_id, owner, pb.Options.FromString(options)))
        try:
            await asyncio.wait([task])
        finally:
            del self._solving[job_id]
            task.cancel()
        if not task.cancelled():
            await _persist(lambda: self._store.finish(job_id, task.result()))

    async def _outcome(self, job_id: str, owner: str, options: pb.Options) -> Outcome:
        request_id = new_request_id()  # Not the job's id, which is as good as a key to it.
        while True:
            try:
                result = await self._solve(job_id, options)
                self._guard.answered(result, request_id, owner)
                return Outcome(
                    JobState.DONE,
                    result.status.name,
                    result=wire.result_message(result, request_id).SerializeToString(),
                )
            except OverloadError:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
            except UserError as error:
                return Outcome(JobState.FAILED, error_kind=type(error).__name__, error=str(error))
            except Exception as error:
                log_defect(error, request_id)
                return Outcome(JobState.FAILED, error=f"the daemon failed; its log has the request {request_id}")

    async def _solve(self, job_id: str, options: pb.Options) -> Result:
        table = self._store.table
        with contextlib.ExitStack() as files, naming_disk_errors():
            formula = files.enter_context(table.formula_of(job_id).open("rb"))
            proof = files.enter_context(table.proof_of(job_id).open("wb")) if options.proof else None

            async def keep(part: bytes) -> None:
                assert proof
                await asyncio.to_thread(proof.write, part)

            settings = self._engine.settings
            result = await self._engine.solve(
                request_from(options, formula.fileno(), settings, None, self._sampler, keep)
            )
            if proof:
                proof.flush()
                await asyncio.to_thread(os.fsync, proof.fileno())
            return result


async def _persist(attempt: Callable[[], Awaitable[Value]]) -> Value:
    """A full disk delays a job's progress, but loses none of it."""
    while True:
        try:
            return await attempt()
        except LimitError as error:
            log.error("jobs are held up", cause=str(error))
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
