"""The job table and its files for the event loop, which must never wait for a disk."""

import asyncio
import errno
import hashlib
import os
import secrets
import shutil
import weakref
from collections.abc import AsyncIterable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO, TypeVar

from satfolio_client.results import Job, JobState
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_models.files import sync_folder
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.request import check_upload_size
from satfolio_server.errors import LimitError, OverloadError
from satfolio_server.service.jobs.table import JobTable, Outcome, Submission
from satfolio_server.service.state_folder import naming_disk_errors, private_part
from satfolio_server.text.sizes import MIB, format_size

Value = TypeVar("Value")

_RESERVE = MIB
"""Uploads leave this much of the disk, so that results can still be recorded."""


class JobStore:
    def __init__(self, state_dir: Path, settings: Settings) -> None:
        self.table = JobTable(private_part(state_dir, "jobs"), settings)
        self.submitted = asyncio.Event()
        self._settings = settings
        self._thread = ThreadPoolExecutor(1, "jobs")
        self._arriving_bytes = 0
        self._endings: weakref.WeakValueDictionary[str, asyncio.Event] = weakref.WeakValueDictionary()

    async def do(self, work: Callable[..., Value], *arguments: object) -> Value:
        """Run a method of the table."""
        with naming_disk_errors():
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def submit(self, owner: str, options: pb.Options, parts: AsyncIterable[bytes]) -> Job:
        job_id, packed = secrets.token_hex(16), options.SerializeToString(deterministic=True)
        path, fingerprint, size = self.table.formula_of(job_id), hashlib.sha256(hashlib.sha256(packed).digest()), 0
        try:
            with naming_disk_errors(), path.open("xb") as file:
                async for part in parts:
                    size += len(part)
                    self._arriving_bytes += len(part)
                    self._check_room(size)
                    await asyncio.to_thread(_append, file, part, fingerprint.update)
                await asyncio.to_thread(_make_durable, file, path.parent)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        finally:
            self._arriving_bytes -= size
        new = Submission(job_id, owner, options.idempotency_key, fingerprint.digest(), size + len(packed), packed)
        return await asyncio.shield(self._add(new))  # If the caller goes now, the row and its file still agree.

    async def finish(self, job_id: str, outcome: Outcome) -> None:
        await self.do(self.table.finish, job_id, outcome)
        if ending := self._endings.pop(job_id, None):
            ending.set()

    async def wait(self, job_id: str, owner: str) -> Outcome:
        while True:
            ending = self._endings.setdefault(job_id, asyncio.Event())
            outcome = await self.do(self.table.outcome, job_id, owner)
            if outcome.state not in (JobState.QUEUED, JobState.RUNNING):
                return outcome
            await ending.wait()

    def close(self) -> None:
        self._thread.shutdown()
        self.table.close()

    def _check_room(self, size: int) -> None:
        check_upload_size(size, self._settings)
        if size > self._settings.job_space:
            raise LimitError(f"the upload is larger than {format_size(self._settings.job_space)} (job-space)")
        if self._arriving_bytes > self._settings.job_space:
            raise OverloadError("other jobs are arriving in the space that this one needs; try again later")

    async def _add(self, new: Submission) -> Job:
        job = None
        try:
            job = await self.do(self.table.add, new)
            self.submitted.set()
            return job
        finally:
            if not job or job.id != new.id:
                self.table.formula_of(new.id).unlink()


def _append(file: BinaryIO, part: bytes, observe: Callable[[bytes], None]) -> None:
    observe(part)
    file.write(part)


def _make_durable(file: BinaryIO, folder: Path) -> None:
    file.flush()
    os.fsync(file.fileno())
    sync_folder(folder)
    if shutil.disk_usage(folder).free < _RESERVE:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
