"""The side file of a scenario, and its source of truth: one JSON record a line, appended as each run ends.

Formulas are known by the digest of their bytes, so moving one repeats nothing and changing one is noticed.
"""

import fcntl
import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from satfolio_server.errors import InputError

FILE_NAME = "journal.jsonl"
FORMAT_VERSION = 1
SOLVED = ("sat", "unsat")


@dataclass(frozen=True)
class FormulaRecord:
    digest: str
    name: str


@dataclass(frozen=True)
class SolverRecord:
    name: str
    version: str
    complete: bool


@dataclass(frozen=True)
class GroupRecord:
    name: str
    features: list[str]


@dataclass(frozen=True)
class RunRecord:
    formula: str
    solver: str
    version: str
    end: str
    cap: float
    seconds: float
    """The time that counts: CPU time for embedded solvers, wall time for external programs."""
    wall_seconds: float
    cpu_seconds: float
    load_seconds: float | None
    memory_bytes: int
    processor: str


@dataclass(frozen=True)
class FeatureRecord:
    formula: str
    group: str
    end: str
    cap: float
    seconds: float
    values: list[float]


@dataclass(frozen=True)
class CutoffRecord:
    seconds: float


Record = FormulaRecord | SolverRecord | GroupRecord | RunRecord | FeatureRecord | CutoffRecord
_KINDS: dict[str, type[Record]] = {
    "formula": FormulaRecord,
    "solver": SolverRecord,
    "group": GroupRecord,
    "run": RunRecord,
    "features": FeatureRecord,
    "cutoff": CutoffRecord,
}


class Journal:
    def __init__(self, folder: Path) -> None:
        self.cutoff: float | None = None
        self.formulas: dict[str, str] = {}
        """Names, by digest."""
        self.solvers: dict[str, SolverRecord] = {}
        self.groups: dict[str, GroupRecord] = {}
        self.features: dict[str, dict[str, FeatureRecord]] = defaultdict(dict)
        self._runs: dict[tuple[str, str, str], RunRecord] = {}
        self._names: set[str] = set()
        self._path = folder / FILE_NAME
        if not self._path.exists() and (any(folder.glob("*.arff")) or (folder / "description.txt").exists()):
            raise InputError(f"{folder} holds a scenario that `collect` did not make; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._replay()
        except BaseException as error:
            self._file.close()
            if isinstance(error, BlockingIOError):
                raise InputError(f"another `collect` is writing to {folder}") from None
            raise

    def runs(self, formula: str) -> dict[str, RunRecord]:
        """The latest run of each solver's current version."""
        keys = ((formula, solver.name, solver.version) for solver in self.solvers.values())
        return {key[1]: self._runs[key] for key in keys if key in self._runs}

    def add_formula(self, digest: str, name: str) -> None:
        if digest not in self.formulas:
            self.add(FormulaRecord(digest, f"{name}#{digest[:8]}" if name in self._names else name))

    def add(self, record: Record) -> None:
        kind = next(kind for kind, shape in _KINDS.items() if isinstance(record, shape))
        self._write({"record": kind} | asdict(record))
        self._remember(record)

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

    def _replay(self) -> None:
        self._file.seek(0)
        size = 0
        for number, line in enumerate(self._file, 1):
            try:
                fields = json.loads(line)
                if number > 1:
                    self._remember(_KINDS[fields.pop("record")](**fields))
                elif (version := fields["format"]) != FORMAT_VERSION:
                    raise InputError(f"{self._path} has format {version}, which needs a newer satfolio")
            except (ValueError, KeyError, TypeError, AttributeError):
                if line.endswith(b"\n"):
                    raise InputError(f"{self._path}: line {number} is damaged; mend or delete it") from None
                self._file.truncate(size)  # A write that was cut short.
                break
            size += len(line)
            if not line.endswith(b"\n"):
                self._file.write(b"\n")
        if not size:
            self._write({"format": FORMAT_VERSION})

    def _remember(self, record: Record) -> None:
        match record:
            case FormulaRecord():
                self.formulas[record.digest] = record.name
                self._names.add(record.name)
            case SolverRecord():
                self.solvers[record.name] = record
            case GroupRecord():
                self.groups[record.name] = record
            case RunRecord():
                self._runs[record.formula, record.solver, record.version] = record
            case FeatureRecord():
                self.features[record.formula][record.group] = record
            case CutoffRecord():
                self.cutoff = record.seconds
