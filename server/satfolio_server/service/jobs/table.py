"""The jobs in SQLite. A formula or proof is a file beside the database, and lives as long as its row needs it.

Every method blocks, and is one transaction.
"""

import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from satfolio_client.results import Job, JobState, Status
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, NotFoundError, OverloadError, UserError

FORMAT_VERSION = 1
MOST_ATTEMPTS = 3

_SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint BLOB NOT NULL,          -- Of the options and the formula.
    state TEXT NOT NULL DEFAULT 'QUEUED',
    submitted REAL NOT NULL,
    finished REAL,
    attempts INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL,              -- Bytes on disk.
    status TEXT,
    error_kind TEXT NOT NULL DEFAULT '',
    error TEXT NOT NULL DEFAULT '',
    options BLOB NOT NULL,              -- satfolio.v1.Options
    result BLOB NOT NULL DEFAULT x''    -- satfolio.v1.SolveResponse
);
CREATE INDEX by_owner ON jobs (owner, key);
CREATE INDEX by_state ON jobs (state);
CREATE INDEX by_end ON jobs (finished, size);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SHOWN = "id, state, key, submitted, finished, attempts, status, error"


@dataclass(frozen=True)
class Submission:
    id: str
    owner: str
    key: str
    fingerprint: bytes
    size: int
    options: bytes


@dataclass(frozen=True)
class Outcome:
    state: JobState
    status: str | None = None
    error_kind: str = ""
    error: str = ""
    result: bytes = b""


class JobTable:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        self._settings = settings
        path = folder / "jobs.sqlite"
        try:
            self._database = sqlite3.connect(path, check_same_thread=False)
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise UserError(f"{path} has format {version}, which needs a newer satfolio")
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 64;"
                "PRAGMA journal_size_limit = 1000000;" + ("" if version else _SCHEMA)
            )
        except sqlite3.Error as error:
            raise UserError(f"{path} cannot be opened: {error}") from None
        self._remove_orphans()

    def formula_of(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.formula"

    def proof_of(self, job_id: str) -> Path:
        return self.folder / f"{job_id}.proof"

    def add(self, new: Submission) -> Job:
        """The job that has this key already, or else the new one."""
        if new.key:
            same_key = "SELECT id, fingerprint FROM jobs WHERE owner = ? AND key = ?"
            for job_id, fingerprint in self._database.execute(same_key, (new.owner, new.key)).fetchall():
                if fingerprint == new.fingerprint:
                    return self.get(job_id, new.owner)
                if new.owner:  # The anonymous must not learn of each other's keys.
                    raise InputError("this idempotency key belongs to a job with another formula or other options")
        count, size = self._totals("WHERE finished IS NULL")
        if count >= self._settings.max_jobs or size + new.size > self._settings.job_space:
            raise OverloadError(f"{count} jobs are unfinished already (max-jobs, job-space); try again later")
        self.prune(1, new.size)
        with self._database:
            self._database.execute(
                "INSERT INTO jobs (id, owner, key, fingerprint, size, options, submitted) VALUES (?, ?, ?, ?, ?, ?, ?)",
                (*vars(new).values(), time.time()),
            )
        return self.get(new.id, new.owner)

    def get(self, job_id: str, owner: str) -> Job:
        if not (jobs := self._select("id = ? AND owner = ?", job_id, owner)):
            raise NotFoundError(f"there is no job {job_id[:80]!r}; it may have expired, or be on another daemon")
        return jobs[0]

    def of_owner(self, owner: str) -> list[Job]:
        return self._select("owner = ? ORDER BY number DESC", owner)

    def outcome(self, job_id: str, owner: str) -> Outcome:
        state = self.get(job_id, owner).state
        query = "SELECT status, error_kind, error, result FROM jobs WHERE id = ?"
        return Outcome(state, *self._database.execute(query, (job_id,)).fetchone())

    def start_next(self) -> tuple[str, str, bytes] | None:
        """The oldest queued job's id, owner and options."""
        query = "SELECT id, owner, options FROM jobs WHERE state = 'QUEUED' ORDER BY number LIMIT 1"
        if not (row := self._database.execute(query).fetchone()):
            return None
        with self._database:
            self._database.execute("UPDATE jobs SET state = 'RUNNING', attempts = attempts + 1 WHERE id = ?", row[:1])
        return row[0], row[1], row[2]

    def finish(self, job_id: str, outcome: Outcome) -> None:
        """Does nothing to a job that has ended."""
        proof = self.proof_of(job_id)
        keeps_proof = outcome.status == Status.UNSAT.name and proof.exists()
        size = len(outcome.result) + (proof.stat().st_size if keeps_proof else 0)
        with self._database:
            changed = self._database.execute(
                "UPDATE jobs SET state = :state, status = :status, error_kind = :error_kind, error = :error, "
                "result = :result, options = x'', size = :size, finished = :now WHERE id = :id AND finished IS NULL",
                vars(outcome) | {"state": outcome.state.name, "size": size, "now": time.time(), "id": job_id},
            ).rowcount
        self.formula_of(job_id).unlink(missing_ok=True)
        if changed and not keeps_proof:
            proof.unlink(missing_ok=True)

    def requeue_running(self, blameless: bool) -> None:
        """After a crash, a job that may be its cause gets only so many attempts. A shutdown costs none."""
        for job in self._select("state = 'RUNNING' AND attempts >= ? AND NOT ?", MOST_ATTEMPTS, blameless):
            error = f"the daemon died under this job {job.attempts} times"
            self.finish(job.id, Outcome(JobState.FAILED, error=error))
        with self._database:
            query = "UPDATE jobs SET state = 'QUEUED', attempts = attempts - ? WHERE state = 'RUNNING'"
            self._database.execute(query, (blameless,))

    def prune(self, more_jobs: int = 0, more_bytes: int = 0) -> None:
        """Forget finished jobs that have expired, and then the oldest until there is room."""
        settings, (count, size), doomed = self._settings, self._totals(), []
        expired = time.time() - settings.job_retention
        query = "SELECT id, finished, size FROM jobs WHERE finished IS NOT NULL ORDER BY finished"
        for job_id, finished, its_size in self._database.execute(query):
            if (
                finished > expired
                and count + more_jobs <= settings.max_jobs
                and size + more_bytes <= settings.job_space
            ):
                break
            doomed.append((job_id,))
            count, size = count - 1, size - its_size
        with self._database:
            self._database.executemany("DELETE FROM jobs WHERE id = ?", doomed)
        for (job_id,) in doomed:
            self.proof_of(job_id).unlink(missing_ok=True)

    def count_unfinished(self) -> int:
        return self._totals("WHERE finished IS NULL")[0]

    def close(self) -> None:
        self._database.close()

    def _totals(self, where: str = "") -> tuple[int, int]:
        count, size = self._database.execute(f"SELECT count(*), total(size) FROM jobs {where}").fetchone()
        return count, int(size)

    def _select(self, where: str, *values: object) -> list[Job]:
        rows = self._database.execute(f"SELECT {_SHOWN} FROM jobs WHERE {where}", values)
        return [
            Job(job_id, JobState[state], key, submitted, finished, attempts, Status[status] if status else None, error)
            for job_id, state, key, submitted, finished, attempts, status, error in rows
        ]

    def _remove_orphans(self) -> None:
        for pattern, where in (("*.formula", "finished IS NULL"), ("*.proof", "status = 'UNSAT'")):
            needed = {job.id for job in self._select(where)}
            for path in self.folder.glob(pattern):
                if path.stem not in needed:
                    path.unlink()
