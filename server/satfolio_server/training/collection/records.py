"""The kinds of record in a journal, and `Records`, which keeps the latest of each.

Formulas are known by the digest of their bytes, so moving one repeats nothing and changing one is noticed.
"""

import functools
import hashlib
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

SOLVED = ("sat", "unsat")
FINISHED, TIME_UP = "finished", "time_up"


@dataclass(frozen=True)
class FormulaRecord:
    digest: str
    name: str
    words: int = 0
    """Its literals and clauses together."""


@dataclass(frozen=True)
class SolverRecord:
    name: str
    version: str
    complete: bool
    definition: str

    @functools.cached_property
    def fingerprint(self) -> str:
        """Runs are filed under it, so one is reused only for the very member that made it, under whatever name."""
        return hashlib.sha256(f"{self.definition}\n{self.version}".encode()).hexdigest()[:10]


@dataclass(frozen=True)
class GroupRecord:
    name: str
    features: list[str]
    form: str = ""


@dataclass(frozen=True)
class RunRecord:
    formula: str
    solver: str
    version: str
    member: str
    """The fingerprint of its definition and version."""
    end: str
    cap: float
    seconds: float
    """The time that counts: CPU time for embedded solvers, wall time for external programs. It includes transforms."""
    wall_seconds: float
    """This and the following are the solver's alone."""
    cpu_seconds: float
    load_seconds: float | None
    memory_bytes: int
    processor: str

    @property
    def own_seconds(self) -> float:
        return min(self.seconds, self.wall_seconds)


@dataclass(frozen=True)
class TransformRecord:
    formula: str
    form: str
    version: str
    end: str
    seconds: float
    """The time of the last transform in the form's chain."""

    @property
    def cap(self) -> float:
        return self.seconds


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


Measurement = RunRecord | TransformRecord | FeatureRecord
Finding = FormulaRecord | Measurement
Record = Finding | SolverRecord | GroupRecord | CutoffRecord
_KINDS: dict[str, type[Record]] = {
    "formula": FormulaRecord,
    "solver": SolverRecord,
    "group": GroupRecord,
    "run": RunRecord,
    "transform": TransformRecord,
    "features": FeatureRecord,
    "cutoff": CutoffRecord,
}


def encode(record: Record) -> dict[str, Any]:
    return {"record": next(kind for kind, shape in _KINDS.items() if isinstance(record, shape))} | asdict(record)


def decode(fields: dict[str, Any]) -> Record:
    return _KINDS[fields["record"]](**{name: value for name, value in fields.items() if name != "record"})


class Records:
    def __init__(self) -> None:
        self.cutoff: float | None = None
        self.formulas: dict[str, str] = {}
        """Names, by digest."""
        self.words: dict[str, int] = {}
        self.solvers: dict[str, SolverRecord] = {}
        self.groups: dict[str, GroupRecord] = {}
        self.features: dict[str, dict[str, FeatureRecord]] = defaultdict(dict)
        self.transforms: dict[str, dict[str, TransformRecord]] = defaultdict(dict)
        self.processors: set[str] = set()
        self._runs: dict[tuple[str, str], RunRecord] = {}
        self._names: set[str] = set()

    def runs(self, formula: str) -> dict[str, RunRecord]:
        """The latest run of each member as it is now defined."""
        keys = {name: (formula, solver.fingerprint) for name, solver in self.solvers.items()}
        return {name: self._runs[key] for name, key in keys.items() if key in self._runs}

    def about(self, formula: str) -> "Records":
        part = Records()
        for kind in (self.solvers, self.runs(formula), self.transforms[formula], self.features[formula]):
            for record in kind.values():
                part.remember(record)
        return part

    def is_news(self, record: Measurement) -> bool:
        """Whether it adds to what is known. A cluster may deliver a record twice, or repeat a lost worker's runs."""
        earlier: Measurement | None
        if isinstance(record, RunRecord):
            earlier = self._runs.get((record.formula, record.member))
        elif isinstance(record, FeatureRecord):
            earlier = self.features[record.formula].get(record.group)
        elif (earlier := self.transforms[record.formula].get(record.form)) and (
            earlier.version != record.version or (earlier.end == FINISHED and record.end not in (FINISHED, TIME_UP))
        ):
            return True
        return earlier is None or (earlier.end == TIME_UP and (record.end != TIME_UP or record.cap > earlier.cap))

    def machine_warnings(self) -> list[str]:
        if len(self.processors) < 2:
            return []
        return [f"The runs come from unlike machines, so times may not compare: {'; '.join(sorted(self.processors))}."]

    def remember(self, record: Record) -> None:
        match record:
            case FormulaRecord():
                self.words[record.digest] = record.words
                if record.digest not in self.formulas:
                    name = f"{record.name}#{record.digest[:8]}" if record.name in self._names else record.name
                    self.formulas[record.digest] = name
                    self._names.add(name)
            case SolverRecord():
                self.solvers[record.name] = record
            case GroupRecord():
                self.groups[record.name] = record
            case RunRecord():
                self._runs[record.formula, record.member] = record
                self.processors.add(record.processor)
            case TransformRecord():
                self.transforms[record.formula][record.form] = record
            case FeatureRecord():
                self.features[record.formula][record.group] = record
            case CutoffRecord():
                self.cutoff = record.seconds
