"""The journal, from which a collected scenario's tables are made: one JSON record a line, appended as each run ends.

A line that states a format holds for the lines after it, so an older journal is added to without being rewritten.
"""

import fcntl
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from satfolio_server.errors import InputError
from satfolio_server.training.collection.migration import record_of_format_1
from satfolio_server.training.collection.records import Record, Records, decode, encode

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 2


def read_journals(paths: Sequence[Path]) -> Records:
    """All their records together, under the longest cutoff. It needs no lock, so a collection may be going on."""
    records, cutoffs = Records(), []
    for path in paths:
        before = dict(records.solvers)
        _replay(path, records)
        cutoffs.append(records.cutoff or 0.0)
        if changed := [name for name, solver in before.items() if records.solvers[name] != solver]:
            raise InputError(f"{path} has another {changed[0]} than the scenarios before it; collect one of them again")
    records.cutoff = max(cutoffs)
    return records


class Journal(Records):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        path = folder / FILE_NAME
        if not path.exists() and (any(folder.glob("*.arff")) or (folder / "description.txt").exists()):
            raise InputError(f"{folder} holds a scenario that `collect` did not make; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            size, version = _replay(path, self)
            self._file.truncate(size)
            if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
                self._file.write(b"\n")
            if version != FORMAT_VERSION:
                self._write({"format": FORMAT_VERSION})
        except BaseException as error:
            self._file.close()
            if isinstance(error, BlockingIOError):
                raise InputError(f"another `collect` is writing to {folder}") from None
            raise

    def add(self, record: Record) -> None:
        self._write(encode(record))
        self.remember(record)

    def sync(self) -> None:
        """Records survive a killed process at once, and a power cut after this."""
        os.fsync(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _write(self, fields: dict[str, object]) -> None:
        self._file.write(json.dumps(fields, separators=(",", ":")).encode() + b"\n")
        self._file.flush()


def _replay(path: Path, records: Records) -> tuple[int, int]:
    """Returns the bytes that were read, which leaves out a last line that was cut short, and the format at the end."""
    size, version = 0, 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                fields = json.loads(line)
                if version and "record" in fields:
                    for current in record_of_format_1(fields) if version == 1 else [fields]:
                        records.remember(decode(current))
                elif (version := fields["format"]) not in (1, FORMAT_VERSION):
                    raise InputError(f"{path} has format {version}, which needs a newer satfolio")
            except (ValueError, KeyError, TypeError, AttributeError):
                if line.endswith(b"\n"):
                    raise InputError(f"{path}: line {number} is damaged; mend or delete it") from None
                break
            size += len(line)
    return size, version
