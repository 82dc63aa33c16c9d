"""What the policy is told about a request, and the actions that it answers with."""

import enum
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from satfolio_models.basics import SolverFacts


@dataclass
class SearchState:
    """One request so far. Whoever drives the policy keeps it up to date.

    An attempt is either one member's solver or one form's transform, and goes by the member's or the form's name.
    """

    eligible: Mapping[str, SolverFacts]
    """The members that may run."""
    timeout: float
    """The time that the search had at its start. It may be infinite."""
    resumes: bool = True
    """Whether a paused attempt continues. In scenarios from elsewhere, every slice starts again."""
    only: str | None = None
    """A member that the request asked for by name."""
    words: int = 0
    """The formula's size: its literals and clauses together. 0 while it is not known."""
    elapsed: float = 0.0
    reached: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The longest that each attempt has run without an answer."""
    kept: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """How much of that a next slice builds on: nothing after an eviction, or where attempts restart."""
    made: set[str] = field(default_factory=set)
    """The forms that are ready."""
    failed: set[str] = field(default_factory=set)
    """Attempts that crashed or gave up, and transforms that did not apply."""
    running: set[str] = field(default_factory=set)
    """Attempts on the request's other cores. They count as having reached the end of their slices."""
    measured: dict[str, Sequence[float] | None] = field(default_factory=dict)
    """The values of each feature step that ran; None if it timed out or failed, or is still running."""
    feature_seconds: float = 0.0

    @property
    def time_left(self) -> float:
        return self.timeout - self.elapsed

    def can_run(self, member: str) -> bool:
        return member in self.eligible and self.can_continue((*self.eligible[member].forms, member))

    def can_continue(self, attempts: Sequence[str]) -> bool:
        return self.failed.isdisjoint(attempts) and self.running.isdisjoint(attempts)

    def will_answer(self, member: str) -> bool:
        """Whether it is certain to, given the time: its solver is complete, and its form is ready."""
        return (facts := self.eligible[member]).complete and self.made.issuperset(facts.forms)

    def in_all(self, times: Mapping[str, float], member: str) -> float:
        """A member's `reached` or `kept` time with that of its transforms, whichever member they first ran for."""
        return sum(times.get(attempt, 0.0) for attempt in (*self.eligible[member].forms, member))


class Role(enum.Enum):
    """Why an attempt runs."""

    PRESOLVE = enum.auto()
    FEATURES = enum.auto()
    SOLVE = enum.auto()
    BACKUP = enum.auto()


@dataclass(frozen=True)
class Run:
    """Run an attempt until it has had `until` seconds, counting what it has kept.

    Selectors propose runs of whole members, whose `until` includes their transforms. The policy splits those up.
    """

    name: str
    until: float
    role: Role = Role.SOLVE

    @property
    def is_for_features(self) -> bool:
        return self.role is Role.FEATURES


@dataclass(frozen=True)
class Compute:
    """Compute a feature step within `seconds`."""

    step: str
    seconds: float
    is_for_features = True


Action = Run | Compute
