"""Solves each owner's queued jobs in order. A lone owner runs as many at a time as there are cores."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import BinaryIO, TypeVar

import structlog

from satfolio_client import wire
from satfolio_client.results import JobState
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.engine.engine import Engine
from satfolio_server.errors import ClosingError, LimitError, OverloadError, StateError, UserError
from satfolio_server.runtime.account import Account
from satfolio_server.service.calls import CallGuard, log_defect, new_request_id
from satfolio_server.service.jobs.files import ProofFile, open_if_intact
from satfolio_server.service.jobs.record import JobRecord, Outcome, start_fingerprint
from satfolio_server.service.jobs.store import JobStore
from satfolio_server.service.options import request_from
from satfolio_server.service.revocation import revocable
from satfolio_server.service.sampling import Sampler
from satfolio_server.service.state_folder import naming_disk_errors

Value = TypeVar("Value")

_SECONDS_BETWEEN_TRIES = 1
_SECONDS_AFTER_A_REFUSAL = 0.1
_LONGEST_PAUSE = 30
_SECONDS_BETWEEN_PRUNINGS = 60

log = structlog.get_logger()


class JobRunner:
    def __init__(self, store: JobStore, engine: Engine, guard: CallGuard, sampler: Sampler | None) -> None:
        self._store = store
        self._engine = engine
        self._guard = guard
        self._sampler = sampler
        self._solving: dict[str, asyncio.Task[Outcome | None]] = {}
        self._owners: dict[str, str] = {}
        """Of the jobs that are running. This and the rest go by a job's id."""
        self._held_up: set[str] = set()
        self._put_off: set[str] = set()
        self._seconds_put_off: Counter[str] = Counter()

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
        self._seconds_put_off.pop(job_id, None)
        if task := self._solving.get(job_id):
            task.cancel()

    async def _run(self) -> None:
        store = self._store
        await _persist(lambda: store.do(partial(store.table.requeue_running, after_crash=True)))
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._prune())
                group.create_task(self._start_jobs(group))
        finally:
            with contextlib.suppress(LimitError, OverloadError, StateError):  # The next start requeues them too.
                await store.do(partial(store.table.requeue_running, after_crash=False))

    async def _prune(self) -> None:
        while True:
            await _persist(lambda: self._store.do(self._store.table.prune))
            await asyncio.sleep(min(_SECONDS_BETWEEN_PRUNINGS, self._engine.settings.job_retention / 2))

    async def _start_jobs(self, group: asyncio.TaskGroup) -> None:
        store = self._store
        with contextlib.suppress(ClosingError):
            while True:
                store.changed.clear()
                with self._guard.admission.work(is_request=False):
                    if metrics := self._guard.metrics:
                        metrics.unfinished_jobs.set(await _persist(lambda: store.do(store.table.count_unfinished)))
                    if started := await _persist(self._start_next):
                        self._owners[started[0].id] = started[0].owner
                        group.create_task(self._carry_out(*started))
                if not started:
                    await store.changed.wait()

    async def _start_next(self) -> tuple[JobRecord, bytes] | None:
        """Each owner may run its share of the cores, and at least one job. Cores that are left go to anyone."""
        store, cores = self._store, self._engine.runtime.cores.count
        uncounted = list(self._held_up)[:cores]
        running = Counter(owner for job_id, owner in self._owners.items() if job_id not in uncounted)
        at_share = [owner for owner, count in running.items() if count * len(running) >= cores]
        started = await store.do(store.table.start_next, at_share, list(self._put_off))
        if not started and at_share and running.total() < cores:
            return await store.do(store.table.start_next, (), list(self._put_off))
        return started

    async def _carry_out(self, job: JobRecord, options: bytes) -> None:
        store = self._store
        with contextlib.suppress(ClosingError), self._guard.admission.work(is_request=False):
            task = self._solving[job.id] = asyncio.create_task(self._outcome(job, options))
            try:
                await asyncio.wait([task])
            finally:
                del self._solving[job.id]
                task.cancel()
            if outcome := None if task.cancelled() else task.result():
                await _persist(lambda: store.finish(job.id, outcome))
            elif not task.cancelled():
                await self._try_later(job.id)
        if job.id not in self._put_off:
            self._seconds_put_off.pop(job.id, None)
        del self._owners[job.id]
        store.changed.set()

    async def _try_later(self, job_id: str) -> None:
        """Those behind it go on meanwhile. Each pause is as long as all before it, up to a bound."""

        def release() -> None:
            self._put_off.discard(job_id)
            self._store.changed.set()

        await asyncio.sleep(_SECONDS_AFTER_A_REFUSAL)  # The next may be refused too, and each start costs a write.
        self._put_off.add(job_id)
        await _persist(lambda: self._store.do(self._store.table.put_back, job_id))
        pause = min(max(self._seconds_put_off[job_id], _SECONDS_BETWEEN_TRIES), _LONGEST_PAUSE)
        self._seconds_put_off[job_id] += pause
        asyncio.get_running_loop().call_later(pause, release)

    async def _outcome(self, job: JobRecord, options: bytes) -> Outcome | None:
        """None if there is no room for it now."""
        request_id = new_request_id()  # Not the job's id: that is logged nowhere, since it gives access to the job.
        path = self._store.table.formula_of(job.id)
        try:
            with naming_disk_errors():
                if not (formula := await open_if_intact(path, start_fingerprint(options), job.fingerprint)):
                    return Outcome.of_damage("formula")
                with formula:
                    return await self._solve(job, formula, pb.Options.FromString(options), request_id)
        except OverloadError as error:
            # No request holds its memory for longer than max-timeout.
            if (seconds := self._seconds_put_off[job.id]) < max(self._engine.settings.max_timeout, _LONGEST_PAUSE):
                log.info("job put off", request_id=request_id, caller=job.owner, cause=str(error))
                return None
            return Outcome(JobState.FAILED, error=f"there was no room for the job within {seconds} s: {error}")
        except UserError as error:
            return Outcome(JobState.FAILED, error_kind=type(error).__name__, error=str(error))
        except Exception as error:
            log_defect(error, request_id)
            return Outcome(JobState.FAILED, error=f"the daemon failed; its log has the request {request_id}")

    async def _solve(self, job: JobRecord, formula: BinaryIO, options: pb.Options, request_id: str) -> Outcome:
        engine, proof = self._engine, ProofFile(self._store.table.proof_of(job.id))

        async def keep(part: bytes) -> None:
            await self._write(job.id, partial(proof.append, part))

        request = request_from(options, formula.fileno(), engine.settings, None, self._sampler, keep)
        async with revocable() as revoke:
            with Account(engine.runtime.ledger, job.owner, revoke) as account:
                result = await engine.solve(replace(request, is_patient=True), account)
        reply = wire.result_message(result, request_id).SerializeToString()
        outcome = Outcome(JobState.DONE, result.status.name, result=reply)
        if proof.size:
            await self._write(job.id, proof.make_durable)
            outcome = replace(outcome, proof_digest=proof.digest.digest(), proof_size=proof.size)
        self._guard.answered(result, request_id, job.owner)
        return outcome

    async def _write(self, job_id: str, write: Callable[[], None]) -> None:
        """While a proof waits in memory for the disk, the next job may run in its stead."""

        async def attempt() -> None:
            with naming_disk_errors():
                await asyncio.to_thread(write)

        def hold_up() -> None:
            self._held_up.add(job_id)
            self._store.changed.set()

        try:
            await _persist(attempt, hold_up)
        finally:
            self._held_up.discard(job_id)


async def _persist(attempt: Callable[[], Awaitable[Value]], on_delay: Callable[[], None] = lambda: None) -> Value:
    """A full disk delays a job's progress, but loses none of it."""
    while True:
        try:
            return await attempt()
        except (LimitError, OverloadError) as error:
            log.error("jobs are held up", cause=str(error))
            on_delay()
            await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
