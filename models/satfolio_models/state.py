"""What the policy is told, and what it answers."""

import enum
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class SearchState:
    """One request so far. Whoever drives the policy keeps it up to date."""

    eligible: Mapping[str, bool]
    """The solvers that may run, and whether each is complete."""
    timeout: float
    """The time that the search had at its start. It may be infinite."""
    resumes: bool = True
    only: str | None = None
    """A solver that the request asked for by name."""
    load_seconds: float = 0.0
    """About what a solver needs just to take the formula in."""
    opener: str = ""
    """A solver that is worth a first try on a large formula, and soon gives up by itself."""
    elapsed: float = 0.0
    reached: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The longest that each solver has run without an answer."""
    kept: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How much of that a next slice builds on: nothing after an eviction, or where solvers restart."""
    failed: set[str] = field(default_factory=set)
    running: set[str] = field(default_factory=set)
    """Solvers on the request's other cores. They count as having reached the end of their slices."""
    measured: dict[str, Sequence[float] | None] = field(default_factory=dict)
    """The values of each feature step that ran; None if it timed out or failed, or is still running."""
    feature_seconds: float = 0.0

    @property
    def time_left(self) -> float:
        return self.timeout - self.elapsed

    def can_run(self, solver: str) -> bool:
        return solver in self.eligible and solver not in self.failed and solver not in self.running


class Role(enum.Enum):
    PRESOLVE = enum.auto()
    SOLVE = enum.auto()
    BACKUP = enum.auto()


@dataclass(frozen=True)
class Run:
    """Run a solver until it has had `until` seconds in all, counting what it has kept."""

    solver: str
    until: float
    role: Role = Role.SOLVE


@dataclass(frozen=True)
class Compute:
    """Compute a feature step within `seconds`."""

    step: str
    seconds: float


Action = Run | Compute
