"""What tasks hand back to the daemon."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field

from satfolio_server.proofs.formats import ProofFormat


class Verdict(enum.Enum):
    SAT = enum.auto()
    UNSAT = enum.auto()
    GAVE_UP = enum.auto()
    WRONG_ASSIGNMENT = enum.auto()
    PROOF_TOO_LARGE = enum.auto()
    """The solver found the formula unsatisfiable, but its proof is past the bound."""


class ProofTooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Findings:
    """What a session's solver reports beside its verdict. The fields are those of the message."""

    literals: tuple[int, ...] = ()
    conflict: bool = False
    work: Mapping[str, int] = field(default_factory=dict)
    ignored_parameters: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """Only the gate makes one that is SAT or UNSAT."""

    verdict: Verdict
    bitmap: bytes = b""
    """With SAT, the checked assignment: bit v - 1 is variable v as it was sent."""
    core: tuple[int, ...] | None = None
    """With UNSAT, if asked for: assumptions, as sent, that suffice for it. Empty only if the clauses alone do."""
    variables: int = 0
    """The highest variable that the request declared or used."""
    proof_bytes: int = 0
    proof_format: ProofFormat | None = None
    proof_is_checked: bool = False
    findings: Findings | None = None

    @property
    def ends_the_search(self) -> bool:
        return self.verdict in (Verdict.SAT, Verdict.UNSAT, Verdict.PROOF_TOO_LARGE)


@dataclass(frozen=True)
class Measured:
    values: list[float]
    answer: Answer | None = None
    """SAT or UNSAT, if a probe happened on it."""
