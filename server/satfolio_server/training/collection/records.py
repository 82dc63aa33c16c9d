"""What collection finds out, as records, and the state that a series of them adds up to.

Formulas are known by the digest of their bytes, so moving one repeats nothing and changing one is noticed.
"""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

SOLVED = ("sat", "unsat")
TIME_UP = "time_up"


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


def encode(record: Record) -> dict[str, Any]:
    return {"record": next(kind for kind, shape in _KINDS.items() if isinstance(record, shape))} | asdict(record)


def decode(fields: dict[str, Any]) -> Record:
    return _KINDS[fields["record"]](**{name: value for name, value in fields.items() if name != "record"})


class Records:
    def __init__(self) -> None:
        self.cutoff: float | None = None
        self.formulas: dict[str, str] = {}
        """Names, by digest."""
        self.solvers: dict[str, SolverRecord] = {}
        self.groups: dict[str, GroupRecord] = {}
        self.features: dict[str, dict[str, FeatureRecord]] = defaultdict(dict)
        self.processors: set[str] = set()
        self._runs: dict[tuple[str, str, str], RunRecord] = {}
        self._names: set[str] = set()

    def runs(self, formula: str) -> dict[str, RunRecord]:
        """The latest run of each solver's current version."""
        keys = ((formula, solver.name, solver.version) for solver in self.solvers.values())
        return {key[1]: self._runs[key] for key in keys if key in self._runs}

    def about(self, formula: str) -> "Records":
        part = Records()
        records: list[Record] = [*self.solvers.values(), *self.runs(formula).values(), *self.features[formula].values()]
        for record in records:
            part.remember(record)
        return part

    def is_news(self, record: RunRecord | FeatureRecord) -> bool:
        """A cluster may deliver a record twice, or repeat a lost worker's runs."""
        earlier = (
            self._runs.get((record.formula, record.solver, record.version))
            if isinstance(record, RunRecord)
            else self.features[record.formula].get(record.group)
        )
        return earlier is None or (earlier.end == TIME_UP and (record.end != TIME_UP or record.cap > earlier.cap))

    def machine_warnings(self) -> list[str]:
        if len(self.processors) < 2:
            return []
        return [f"The runs come from unlike machines, so times may not compare: {'; '.join(sorted(self.processors))}."]

    def remember(self, record: Record) -> None:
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
                self.processors.add(record.processor)
            case FeatureRecord():
                self.features[record.formula][record.group] = record
            case CutoffRecord():
                self.cutoff = record.seconds
