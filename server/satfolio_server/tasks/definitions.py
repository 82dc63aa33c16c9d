"""The tasks that the runtime can be given, and their results. Only workers load the code behind them."""

import enum
from dataclasses import dataclass

from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.catalog import Embedded, External, Solver


class Verdict(enum.Enum):
    SAT = enum.auto()
    UNSAT = enum.auto()
    GAVE_UP = enum.auto()
    WRONG_ASSIGNMENT = enum.auto()
    PROOF_TOO_LARGE = enum.auto()
    """The solver found the formula unsatisfiable, but its proof is past the bound."""


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    bitmap: bytes = b""
    """With SAT, the checked assignment: bit v - 1 is variable v as it was sent."""
    core: tuple[int, ...] = ()
    """With UNSAT, if asked for: assumptions, as sent, that suffice for it. Empty only if the clauses alone do."""
    variables: int = 0
    """From `Query`: the highest variable so far."""
    proof_bytes: int = 0


@dataclass(frozen=True)
class Measured:
    values: list[float]
    answer: Answer | None = None
    """SAT or UNSAT, if a probe happened on it."""


@dataclass(frozen=True)
class Parse:
    """Files: the input, and a memory file for the formula. It can be run again, unless the input is a pipe."""

    source: Source
    limits: Limits
    start: int = 0
    """Where a seekable input begins."""
    spawns = False

    def run(self, context: TaskContext) -> Shape:
        from satfolio_server.tasks import work

        return work.parse(self.source, self.limits, self.start, context)


@dataclass(frozen=True)
class Solve:
    """Files: the formula."""

    solver: Solver
    shape: Shape
    core: bool = False
    """Ignored unless the solver gives cores."""

    @property
    def spawns(self) -> bool:
        return isinstance(self.solver, External)

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import work

        return work.solve(self.solver, self.shape, self.core, context)


@dataclass(frozen=True, kw_only=True)
class ParsedAnswer(Answer):
    shape: Shape
    parse_seconds: float


@dataclass(frozen=True)
class ParseAndSolve:
    """Both in one order and without files, for input so small that a second order would cost more than the work."""

    text: bytes
    source: Source
    limits: Limits
    solver: Embedded
    core: bool
    spawns = False

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import work

        return work.parse_and_solve(self, context)


@dataclass(frozen=True)
class Prove:
    """Files: the formula, a scratch memory file, and a memory file for the text DRAT proof. It can be run again."""

    solver: Solver
    """One that proves."""
    shape: Shape
    most_bytes: int
    """Of each of the two files. The solver's memory is less by both."""
    core: bool = False
    spawns = False

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import proving

        return proving.prove(self.solver, self.shape, self.most_bytes, self.core, context)


@dataclass(frozen=True)
class Query:
    """Files: a session's clauses so far, as int32 literals in its own numbers. The solver stays in `context.kept`."""

    words: int
    """So many of the file's count. They are whole clauses, and begin with those of each query that was answered."""
    assumptions: tuple[int, ...]
    limits: Limits
    declared_variables: int = 0
    spawns = False

    def run(self, context: TaskContext) -> Answer:
        from satfolio_server.tasks import incremental

        return incremental.answer(self, context)


@dataclass(frozen=True)
class Measure:
    """Files: the formula."""

    group: str
    shape: Shape
    spawns = False

    def run(self, context: TaskContext) -> Measured:
        from satfolio_server.tasks import work

        return work.measure(self.group, self.shape, context)
