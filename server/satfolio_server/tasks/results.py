"""What tasks hand back to the daemon."""

import enum
from dataclasses import dataclass


class Verdict(enum.Enum):
    SAT = enum.auto()
    UNSAT = enum.auto()
    GAVE_UP = enum.auto()
    WRONG_ASSIGNMENT = enum.auto()
    PROOF_TOO_LARGE = enum.auto()
    """The solver found the formula unsatisfiable, but its proof is past the bound."""


@dataclass(frozen=True)
class Answer:
    """Only the gate makes one."""

    verdict: Verdict
    bitmap: bytes = b""
    """With SAT, the checked assignment: bit v - 1 is variable v as it was sent."""
    core: tuple[int, ...] | None = None
    """With UNSAT, if asked for: assumptions, as sent, that suffice for it. Empty only if the clauses alone do."""
    variables: int = 0
    """The highest variable that the request declared or used."""
    proof_bytes: int = 0

    @property
    def ends_the_search(self) -> bool:
        return self.verdict in (Verdict.SAT, Verdict.UNSAT, Verdict.PROOF_TOO_LARGE)


@dataclass(frozen=True)
class Measured:
    values: list[float]
    answer: Answer | None = None
    """SAT or UNSAT, if a probe happened on it."""
