"""The jobs in SQLite. A formula or proof is a file beside the database, and lives as long as its row needs it.

Every method blocks.
"""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import structlog

from satfolio_client.results import Job, JobState
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, NotFoundError
from satfolio_server.service.jobs.database import checkpoint, open_database, proof_path
from satfolio_server.service.jobs.record import COLUMNS, DAMAGE, JobRecord, Outcome, digest_of
from satfolio_server.service.jobs.space import Holdings, jobs_to_drop

MOST_ATTEMPTS = 3

log = structlog.get_logger()


class JobTable:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        self._settings = settings
        self._database = open_database(folder)
        self._remove_orphans()

    def formula_of(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.formula"

    def proof_of(self, job_id: str) -> Path:
        return proof_path(self.folder, job_id)

    def add(self, new: JobRecord, options: bytes) -> Job:
        """The job that has this key already, or else the new one. A damaged job gives up its key."""
        for known in self._select("owner = ? AND key = ?", new.owner, new.key) if new.key else ():
            if known.error_kind == DAMAGE:
                continue
            if known.fingerprint == new.fingerprint:
                return known.as_job()
            if new.owner:  # Anonymous callers must not learn of each other's keys.
                raise InputError("this idempotency key belongs to a job with another formula or other options")
        self.prune(new)
        row = vars(new) | {"checksum": new.checksum(), "options": options, "result": b""}
        with self._database:
            self._database.execute(f"INSERT INTO jobs ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        checkpoint(self._database)  # Later changes need none: without them, the job runs again or fails as damaged.
        return new.as_job()

    def get(self, job_id: str, owner: str) -> Job:
        return self._find(job_id, owner).as_job()

    def of_owner(self, owner: str) -> list[Job]:
        return [record.as_job() for record in self._select("owner = ? ORDER BY number DESC", owner)]

    def outcome(self, job_id: str, owner: str) -> Outcome:
        record, result = self._find(job_id, owner), self._blob("result", job_id)
        if record.finished is not None and digest_of(result) != record.result_digest:
            return self.fail_as_damaged(job_id, owner, "result")
        state = JobState[record.state]
        return Outcome(state, record.status, record.error_kind, record.error, result, record.proof_digest)

    def start_next(self, not_owners: Collection[str], not_ids: Collection[str]) -> tuple[JobRecord, bytes] | None:
        """The oldest queued job but for those, and its options."""
        where = (
            "state = 'QUEUED' AND owner NOT IN (SELECT value FROM json_each(?)) "
            "AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY number LIMIT 1"
        )
        while oldest := self._select(where, json.dumps(list(not_owners)), json.dumps(list(not_ids))):
            if (record := oldest[0]).finished is None:  # Or else it has just been found damaged.
                self._update(replace(record, state=JobState.RUNNING.name, attempts=record.attempts + 1))
                return record, self._blob("options", record.id)
        return None

    def finish(self, job_id: str, outcome: Outcome) -> None:
        """Does nothing to a job that has ended."""
        for record in self._select("id = ? AND finished IS NULL", job_id):
            if record.finished is None:
                self._end(record, outcome)

    def fail_as_damaged(self, job_id: str, owner: str, part: str) -> Outcome:
        self._end(self._find(job_id, owner), outcome := Outcome.of_damage(part))
        return outcome

    def requeue_running(self, after_crash: bool) -> None:
        """A job may have caused a crash, so it is started only a few times. A shutdown does not use one up."""
        for record in self._select("state = 'RUNNING'"):
            if after_crash and record.attempts >= MOST_ATTEMPTS:
                error = f"the daemon died under this job {record.attempts} times"
                self._end(record, Outcome(JobState.FAILED, error=error))
            elif not after_crash:
                self.put_back(record.id)
            elif record.finished is None:
                self._update(replace(record, state=JobState.QUEUED.name))

    def put_back(self, job_id: str) -> None:
        """A running job returns to its place in the queue, and has not used up an attempt."""
        for record in self._select("id = ? AND state = 'RUNNING'", job_id):
            if record.finished is None:
                self._update(replace(record, state=JobState.QUEUED.name, attempts=record.attempts - 1))

    def prune(self, new: JobRecord | None = None) -> None:
        """Forget finished jobs that have expired, and then old ones until there is room, for a new job too."""
        expired = time.time() - self._settings.job_retention
        self._delete(
            [job_id for (job_id,) in self._database.execute("SELECT id FROM jobs WHERE finished <= ?", (expired,))]
        )
        rows = self._database.execute("SELECT owner, count(*), total(size) FROM jobs GROUP BY owner").fetchall()
        counts, sizes = Counter[str](), Counter[str]()
        for owner, count, size in [*rows, (new.owner, 1, new.size)] if new else rows:
            counts[owner] += count
            sizes[owner] += int(size)
        held = Holdings(counts, sizes, {owner: self._finished_of(owner) for owner in counts})
        self._delete(jobs_to_drop(held, self._settings, new.owner if new else None))

    def count_unfinished(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM jobs WHERE finished IS NULL").fetchone()[0])

    def close(self) -> None:
        self._database.close()

    def _finished_of(self, owner: str) -> Iterator[tuple[str, int]]:
        """In pages, so that no statement stays open."""
        query = "SELECT id, CAST(size AS INT) FROM jobs WHERE owner = ? AND finished NOT NULL ORDER BY finished"
        seen = 0
        while page := self._database.execute(f"{query} LIMIT ? OFFSET ?", (owner, seen + 1, seen)).fetchall():
            yield from page
            seen += len(page)

    def _delete(self, ids: list[str]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM jobs WHERE id = ?", [(job_id,) for job_id in ids])
        for job_id in ids:
            self.proof_of(job_id).unlink(missing_ok=True)

    def _find(self, job_id: str, owner: str) -> JobRecord:
        if not (records := self._select("id = ? AND owner = ?", job_id, owner)):
            raise NotFoundError(f"there is no job {job_id[:80]!r}; it may have expired, or be on another daemon")
        return records[0]

    def _select(self, where: str, *values: object) -> list[JobRecord]:
        """A row that does not match its checksum becomes a failed job, and keeps only what it is found by."""
        query, records = f"SELECT checksum, {', '.join(COLUMNS)} FROM jobs WHERE {where}", []
        for checksum, *columns in self._database.execute(query, values).fetchall():
            if (record := JobRecord(*columns)).checksum() != checksum:
                remains = JobRecord(record.id, str(record.owner), str(record.key), b"", 0, time.time())
                record = self._end(remains, Outcome.of_damage("record"))
            records.append(record)
        return records

    def _blob(self, column: str, job_id: str) -> bytes:
        row = self._database.execute(f"SELECT CAST({column} AS BLOB) FROM jobs WHERE id = ?", (job_id,)).fetchone()
        return row[0] or b""

    def _update(self, record: JobRecord, **blobs: bytes) -> None:
        row = vars(record) | blobs | {"checksum": record.checksum()}
        assignments = ", ".join(f"{column} = :{column}" for column in row if column != "id")
        with self._database:
            if not self._database.execute(f"UPDATE jobs SET {assignments} WHERE id = :id", row).rowcount:
                raise sqlite3.DatabaseError("a job cannot be found by its id")

    def _end(self, record: JobRecord, outcome: Outcome) -> JobRecord:
        if outcome.error_kind == DAMAGE:
            log.error("a job has failed", cause=outcome.error)
        self._update(ended := record.ended_with(outcome), options=b"", result=outcome.result)
        self.formula_of(record.id).unlink(missing_ok=True)
        if not outcome.proof_digest:
            self.proof_of(record.id).unlink(missing_ok=True)
        return ended

    def _remove_orphans(self) -> None:
        """A crash leaves the files of uploads that were cut off, and of jobs that had just ended."""
        records = self._select("1")
        needed = {self.formula_of(record.id) for record in records if record.finished is None}
        needed |= {self.proof_of(record.id) for record in records if record.proof_digest}
        if orphans := {*self.folder.glob("*.formula"), *self.folder.glob("*.proof")} - needed:
            log.warning("removing formulas and proofs that no job needs", files=len(orphans))
        for path in orphans:
            path.unlink()
