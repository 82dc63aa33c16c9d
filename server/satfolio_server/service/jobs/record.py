"""A job's row in the database, less its options and result, which can be large.

SQLite checks the structure of its pages but not the values in them. So each row has a checksum, and holds digests of
everything else that belongs to the job: its options and formula, its result and its proof.
"""

import hashlib
import time
from dataclasses import dataclass, fields, replace
from typing import Self

from satfolio_client.results import Job, JobState, Status

DAMAGE = "Damage"
"""The `error_kind` of a job that failed because something stored for it had changed."""


@dataclass(frozen=True)
class Outcome:
    state: JobState
    status: str | None = None
    error_kind: str = ""
    error: str = ""
    result: bytes = b""
    proof_digest: bytes = b""
    """Empty if there is no proof."""
    proof_size: int = 0

    @classmethod
    def of_damage(cls, part: str) -> Self:
        error = f"the job's {part} is damaged or missing in the daemon's state folder; submit the job again"
        return cls(JobState.FAILED, error_kind=DAMAGE, error=error)


@dataclass(frozen=True)
class JobRecord:
    id: str
    owner: str
    key: str
    fingerprint: bytes
    """The digest that `start_fingerprint` begins and the formula completes."""
    size: int
    """Bytes on disk."""
    submitted: float
    state: str = JobState.QUEUED.name
    finished: float | None = None
    attempts: int = 0
    status: str | None = None
    error_kind: str = ""
    error: str = ""
    result_digest: bytes = b""
    proof_digest: bytes = b""

    def checksum(self) -> bytes:
        return digest_of(ascii(tuple(vars(self).values())).encode())

    def ended_with(self, outcome: Outcome) -> Self:
        return replace(
            self,
            state=outcome.state.name,
            finished=time.time(),
            size=len(outcome.result) + outcome.proof_size,
            status=outcome.status,
            error_kind=outcome.error_kind,
            error=outcome.error,
            result_digest=digest_of(outcome.result),
            proof_digest=outcome.proof_digest,
        )

    def as_job(self) -> Job:
        state, status = JobState[self.state], Status[self.status] if self.status else None
        return Job(self.id, state, self.key, self.submitted, self.finished, self.attempts, status, self.error)


COLUMNS = tuple(field.name for field in fields(JobRecord))


def digest_of(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def start_fingerprint(options: bytes) -> "hashlib._Hash":
    return hashlib.sha256(digest_of(options))
