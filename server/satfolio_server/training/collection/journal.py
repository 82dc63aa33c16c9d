"""The side file of a scenario, and its source of truth: one JSON record a line, appended as each run ends."""

import fcntl
import json
import os
from pathlib import Path
from typing import Self

from satfolio_server.errors import InputError
from satfolio_server.training.collection.records import FormulaRecord, Record, Records, decode, encode

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 1


def read_journal(path: Path) -> Records:
    """Needs no lock, so a collection may be going on."""
    _replay(path, records := Records())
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
            self._file.truncate(size := _replay(path, self))
            if not size:
                self._write({"format": FORMAT_VERSION})
            elif os.pread(self._file.fileno(), 1, size - 1) != b"\n":
                self._file.write(b"\n")
        except BaseException as error:
            self._file.close()
            if isinstance(error, BlockingIOError):
                raise InputError(f"another `collect` is writing to {folder}") from None
            raise

    def add_formula(self, digest: str, name: str) -> None:
        if digest not in self.formulas:
            self.add(FormulaRecord(digest, f"{name}#{digest[:8]}" if name in self._names else name))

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


def _replay(path: Path, records: Records) -> int:
    """Returns the size of what is whole, without a last write that was cut short."""
    size = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                fields = json.loads(line)
                if number > 1:
                    records.remember(decode(fields))
                elif (version := fields["format"]) != FORMAT_VERSION:
                    raise InputError(f"{path} has format {version}, which needs a newer satfolio")
            except (ValueError, KeyError, TypeError, AttributeError):
                if line.endswith(b"\n"):
                    raise InputError(f"{path}: line {number} is damaged; mend or delete it") from None
                break
            size += len(line)
    return size
