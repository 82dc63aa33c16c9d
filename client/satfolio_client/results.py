"""What the service answers. The numbers of the enums are those of the wire contract."""

import enum
import operator
from dataclasses import dataclass, field
from functools import cached_property

_DIGITS_TO_SIGNS = bytes.maketrans(b"01", b"\xff\x01")


class Status(enum.Enum):
    SAT = 1
    UNSAT = 2
    UNKNOWN = 3


class Reason(enum.Enum):
    """Why the status is UNKNOWN."""

    TIMEOUT = 1
    OUT_OF_MEMORY = 2
    SOLVERS_FAILED = 3
    PROOF_TOO_LARGE = 4


class Stage(enum.Enum):
    UPLOAD = 1
    QUEUE = 2
    PARSE = 3
    PRESOLVE = 4
    FEATURES = 5
    SOLVE = 6
    BACKUP = 7


class End(enum.Enum):
    FINISHED = 1
    SAT = 2
    UNSAT = 3
    TIME_UP = 4
    OUT_OF_MEMORY = 5
    CRASHED = 6
    WRONG_ASSIGNMENT = 7
    GAVE_UP = 8
    PROOF_TOO_LARGE = 9


@dataclass(frozen=True)
class Step:
    stage: Stage
    name: str
    """The solver or feature group, if there is one."""
    end: End
    seconds: float
    cpu_seconds: float = 0.0
    memory_bytes: int = 0
    detail: str = ""


@dataclass(frozen=True)
class Findings:
    """What a session's solver reports beside its status."""

    literals: tuple[int, ...]
    """Those that `propagate` assigned, and whether it met a conflict."""
    conflict: bool
    work: dict[str, int]
    """The query's restarts, conflicts, decisions and propagations."""
    ignored_parameters: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    status: Status
    reason: Reason | None = None
    solver: str = ""
    bundle: str = ""
    """The digest of the bundle that chose."""
    trace: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0
    variables: int = 0
    bitmap: bytes = field(default=b"", repr=False)
    """The assignment in compact form: bit v - 1, counted from each byte's low end, is variable v."""
    core: list[int] | None = None
    """With UNSAT, if asked for: assumptions that cannot all hold. Empty if the formula alone is UNSAT."""
    request_id: str = ""
    checked: bool = False
    """Whether the answer's evidence was verified: always with SAT, and with UNSAT if its proof was checked."""
    proof_format: str | None = None
    """Of the proof, if one came with the answer."""
    findings: Findings | None = field(default=None, repr=False)

    @cached_property
    def assignment(self) -> list[int] | None:
        """A signed literal for every declared variable, or None unless the status is SAT."""
        return self.literals(1, self.variables) if self.status is Status.SAT else None

    def literals(self, first: int, last: int) -> list[int]:
        """The assignment's part for variables `first` to `last`, without building all of it."""
        if self.status is not Status.SAT or first < 1 or last > self.variables:
            raise ValueError(f"the result has no values for variables {first} to {last}")
        part = self.bitmap[(first - 1) // 8 : (last + 7) // 8]
        digits = f"{int.from_bytes(part, 'little'):0{8 * len(part)}b}".encode()[::-1]
        signs = memoryview(digits.translate(_DIGITS_TO_SIGNS))[(first - 1) % 8 :].cast("b")
        return list(map(operator.mul, range(first, last + 1), signs))


@dataclass(frozen=True)
class Prediction:
    solver: str
    seconds: float
    chance: float | None = None
    """Of an answer within the timeout if it ran alone, where the method can tell."""


@dataclass(frozen=True)
class Neighbour:
    name: str
    """Empty unless the caller may administer the daemon."""
    weight: float
    solver: str
    """The quickest on it in training, and its time. Empty and 0 if none finished."""
    seconds: float


@dataclass(frozen=True)
class PlannedStep:
    stage: Stage
    name: str
    seconds: float


@dataclass(frozen=True)
class Explanation:
    bundle: str
    features: dict[str, float]
    predictions: tuple[Prediction, ...]
    """Best first. Empty if the features could not be computed in time."""
    plan: tuple[PlannedStep, ...]
    """What would run, if nothing solved the formula or failed."""
    warnings: tuple[str, ...] = ()
    satisfiable: float | None = None
    """The probability that the formula is, if training knew any answers."""
    similar: tuple[Neighbour, ...] = ()


@dataclass(frozen=True)
class Progress:
    seconds: float
    stage: Stage
    names: tuple[str, ...] = ()
    """The solvers or feature groups that are running."""


class JobState(enum.Enum):
    QUEUED = 1
    RUNNING = 2
    DONE = 3
    FAILED = 4
    CANCELLED = 5


@dataclass(frozen=True)
class Job:
    id: str
    state: JobState
    key: str
    submitted: float
    """Seconds since 1970, as is `finished`."""
    finished: float | None = None
    attempts: int = 0
    status: Status | None = None
    error: str = ""


@dataclass(frozen=True)
class ServedBundle:
    digest: str
    origin: str
    """`shipped`, `file` or `pushed`."""
    since: float


@dataclass(frozen=True)
class BundleHistory:
    bundles: tuple[ServedBundle, ...]
    """The one that serves, and then those that rollbacks would reach."""
    warnings: tuple[str, ...] = ()

    @property
    def active(self) -> ServedBundle:
        return self.bundles[0]
