"""Gives the event loop access to the job table and its files, without ever making it wait for the disk."""

import asyncio
import secrets
import time
import weakref
from collections import Counter
from collections.abc import AsyncIterable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import structlog

from satfolio_client.results import Job, JobState
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.request import check_upload_size
from satfolio_server.errors import LimitError, OverloadError, StateError
from satfolio_server.service.jobs.database import naming_database_errors
from satfolio_server.service.jobs.files import append, check_free_space, make_durable
from satfolio_server.service.jobs.record import JobRecord, Outcome, start_fingerprint
from satfolio_server.service.jobs.table import JobTable
from satfolio_server.service.state_folder import naming_disk_errors, private_part
from satfolio_server.text.sizes import MIB, format_size

Value = TypeVar("Value")

_RESERVE = MIB
"""Uploads leave this much of the disk, so that results can still be recorded."""

log = structlog.get_logger()


class JobStore:
    def __init__(self, state_dir: Path, settings: Settings) -> None:
        with naming_database_errors(folder := private_part(state_dir, "jobs")):
            self.table = JobTable(folder, settings)
        self.changed = asyncio.Event()
        """Set whenever another job may be able to start."""
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, "jobs")
        self._arriving: Counter[str] = Counter()
        """Bytes, by owner."""
        self._turns: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()
        self._halted_by: str | None = None
        self._endings: weakref.WeakValueDictionary[str, asyncio.Event] = weakref.WeakValueDictionary()

    async def do(self, work: Callable[..., Value], *arguments: object) -> Value:
        """Run a method of the table. Once the database is found damaged, it is no longer read or written."""
        if self._halted_by:
            raise StateError(self._halted_by)
        try:
            with naming_database_errors(self.table.folder):
                return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
        except StateError as error:
            self.halt(str(error))
            raise

    async def do_for(self, owner: str, work: Callable[..., Value], *arguments: object) -> Value:
        async with self._turn_of(owner):
            return await self.do(work, *arguments)

    @property
    def is_halted(self) -> bool:
        return self._halted_by is not None

    def halt(self, cause: str) -> None:
        """Every call on jobs fails from now on, and so do those that are waiting."""
        if not self._halted_by:
            self._halted_by = f"jobs are off until the daemon restarts: {cause}"
            log.error(self._halted_by)
            for ending in self._endings.values():
                ending.set()

    async def submit(self, owner: str, options: pb.Options, parts: AsyncIterable[bytes]) -> Job:
        job_id, packed = secrets.token_hex(16), options.SerializeToString(deterministic=True)
        path, fingerprint, size = self.table.formula_of(job_id), start_fingerprint(packed), 0
        try:
            with naming_disk_errors(), path.open("xb") as file:
                async for part in parts:
                    size += len(part)
                    self._arriving[owner] += len(part)
                    self._check_room(owner, size)
                    async with self._turn_of(owner):
                        await asyncio.to_thread(append, file, part, fingerprint)
                async with self._turn_of(owner):
                    await asyncio.to_thread(make_durable, file, path.parent)
                    await asyncio.to_thread(check_free_space, path.parent, _RESERVE)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        finally:
            self._arriving -= Counter({owner: size})
        new = JobRecord(job_id, owner, options.idempotency_key, fingerprint.digest(), size + len(packed), time.time())
        # If the caller goes now, the row and its file still agree.
        return await asyncio.shield(self._add(new, packed))

    async def finish(self, job_id: str, outcome: Outcome) -> None:
        await self.do(self.table.finish, job_id, outcome)
        if ending := self._endings.pop(job_id, None):
            ending.set()

    async def wait(self, job_id: str, owner: str) -> Outcome:
        while True:
            ending = self._endings.setdefault(job_id, asyncio.Event())
            outcome = await self.do_for(owner, self.table.outcome, job_id, owner)
            if outcome.state not in (JobState.QUEUED, JobState.RUNNING):
                return outcome
            await ending.wait()

    def close(self) -> None:
        self._thread.shutdown()
        self.table.close()

    def _turn_of(self, owner: str) -> asyncio.Lock:
        """Each owner has the disk for one thing at a time, so that another never queues behind a flood."""
        return self._turns.setdefault(owner, asyncio.Lock())

    def _check_room(self, owner: str, size: int) -> None:
        check_upload_size(size, self._settings)
        if size > self._settings.job_space:
            raise LimitError(f"the upload is larger than {format_size(self._settings.job_space)} (job-space)")
        if min(self._arriving.total(), self._arriving[owner] * len(self._arriving)) > self._settings.job_space:
            raise OverloadError("other jobs are arriving in the space that this one needs; try again later")

    async def _add(self, new: JobRecord, options: bytes) -> Job:
        job = None
        try:
            job = await self.do_for(new.owner, self.table.add, new, options)
            self.changed.set()
            return job
        finally:
            if not job or job.id != new.id:
                self.table.formula_of(new.id).unlink()
