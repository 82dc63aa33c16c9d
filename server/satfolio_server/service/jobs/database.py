"""Creates, checks and migrates `jobs.sqlite`, and tells damage from a disk that is merely full."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from google.protobuf.message import DecodeError

from satfolio_client.results import JobState, Status
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_models.files import sync_folder
from satfolio_server.errors import StateError, UserError
from satfolio_server.service.jobs.record import COLUMNS, JobRecord, digest_of
from satfolio_server.service.state_folder import naming_disk_errors

FORMAT_VERSION = 2

_FILE_NAME = "jobs.sqlite"
_MARKER = "in-use"
"""An empty file. With it, a folder that has lost its database never looks like a new one."""
_BY_HOLDER = "CREATE INDEX by_holder ON jobs (owner, finished, size)"
_SCHEMA = f"""
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    key TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    size INTEGER NOT NULL,
    submitted REAL NOT NULL,
    state TEXT NOT NULL,
    finished REAL,
    attempts INTEGER NOT NULL,
    status TEXT,
    error_kind TEXT NOT NULL,
    error TEXT NOT NULL,
    result_digest BLOB NOT NULL,
    proof_digest BLOB NOT NULL,
    checksum BLOB NOT NULL,
    options BLOB NOT NULL,  -- satfolio.v1.Options
    result BLOB NOT NULL    -- satfolio.v1.SolveResponse
);
CREATE INDEX by_owner ON jobs (owner, key);
CREATE INDEX by_state ON jobs (state);
CREATE INDEX by_end ON jobs (finished, size);
{_BY_HOLDER};
PRAGMA user_version = {FORMAT_VERSION};
"""
_CONNECTION_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA wal_autocheckpoint = 64;
PRAGMA journal_size_limit = 1000000;
"""
_FAULTS_OF_THE_MACHINE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)


def open_database(folder: Path) -> sqlite3.Connection:
    """A damaged database is refused, and left as it is."""
    path = folder / _FILE_NAME
    if not path.exists():
        if any(file.is_file() for file in folder.glob("[!.]*")):
            raise _damaged(folder, "it is missing")
        _create(path)
    if not path.stat().st_size:  # SQLite would start a new database here, and delete the write-ahead log.
        raise _damaged(folder, "it is empty")
    database = _connect(path)
    database.text_factory = lambda text: text.decode(errors="replace")  # The row's checksum catches this.
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format {version}, which needs a newer satfolio")
    if (finding := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        raise _damaged(folder, " ".join(finding.split()))
    database.executescript(_CONNECTION_SETTINGS)
    if version == 1:
        _add_checksums(database, folder)
    database.execute(f"SELECT number, {', '.join(COLUMNS)}, checksum, options, result FROM jobs LIMIT 0")
    (folder / _MARKER).touch()
    return database


def checkpoint(database: sqlite3.Connection) -> None:
    """Moves all commits into the main file. SQLite cannot tell that a write-ahead log was cut or lost."""
    with contextlib.suppress(sqlite3.OperationalError):  # On a full disk they stay in the log, and still count.
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def proof_path(folder: Path, job_id: str) -> Path:
    return folder / f"{job_id}.proof"


@contextlib.contextmanager
def naming_database_errors(folder: Path) -> Iterator[None]:
    """Raises StateError for a damaged database, and LimitError for a passing fault such as a full disk."""
    with naming_disk_errors():
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema.
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _FAULTS_OF_THE_MACHINE:
                raise OSError(None, f"{_FILE_NAME}: {error}") from None
            raise _damaged(folder, str(error)) from None


def _connect(path: Path) -> sqlite3.Connection:
    """SQLite indexes its write-ahead log in a file, for other readers. On a full disk, it does so in memory."""
    database = sqlite3.connect(path, check_same_thread=False)
    try:
        database.execute("PRAGMA user_version")
    except sqlite3.OperationalError:
        database.close()
        database = sqlite3.connect(path, check_same_thread=False)
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
    return database


def _damaged(folder: Path, cause: str) -> StateError:
    return StateError(
        f"{folder / _FILE_NAME} is damaged ({cause}); restore its folder from a backup, "
        "or move everything out of that folder to start without its jobs"
    )


def _create(path: Path) -> None:
    """The database is built under another name and then renamed, so that a crash cannot leave an empty one behind."""
    (partial := path.with_name(f".{path.name}")).unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(partial)) as database:
        database.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
    partial.replace(path)
    sync_folder(path.parent)


def _add_checksums(database: sqlite3.Connection, folder: Path) -> None:
    """Migrates from format 1, in one transaction. A row that fails the checks gets no checksum: it reads as damaged."""
    with database:
        database.execute("BEGIN")
        for column in ("result_digest", "proof_digest", "checksum"):
            database.execute(f"ALTER TABLE jobs ADD COLUMN {column} BLOB NOT NULL DEFAULT x''")
        for number, *values in database.execute(f"SELECT number, {', '.join(COLUMNS)} FROM jobs").fetchall():
            (result,) = database.execute("SELECT CAST(result AS BLOB) FROM jobs WHERE number = ?", (number,)).fetchone()
            if record := _with_digests(JobRecord(*values), result, folder):
                database.execute(
                    "UPDATE jobs SET result_digest = ?, proof_digest = ?, checksum = ? WHERE number = ?",
                    (record.result_digest, record.proof_digest, record.checksum(), number),
                )
        database.execute(_BY_HOLDER)
        database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _with_digests(record: JobRecord, result: bytes, folder: Path) -> JobRecord | None:
    """Format 1 can be checked only by a finished job's status, and by the joint size of its result and proof."""
    if record.finished is None:
        return record if record.state in (JobState.QUEUED.name, JobState.RUNNING.name) else None
    try:
        record.as_job()
        status = pb.SolveResponse.FromString(result).status
        if status != pb.Status.Value(f"STATUS_{record.status or 'UNSPECIFIED'}"):
            return None
    except (KeyError, DecodeError):
        return None
    size, proof_digest = len(result), b""
    if record.status == Status.UNSAT.name and (path := proof_path(folder, record.id)).exists():
        with path.open("rb") as proof:
            proof_digest = hashlib.file_digest(proof, "sha256").digest()
        size += path.stat().st_size
    return replace(record, result_digest=digest_of(result), proof_digest=proof_digest) if size == record.size else None
