"""The tasks that the runtime can be given, and their results. Only workers load the code behind them."""

import enum
from dataclasses import dataclass

from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers.catalog import External, Solver


class Verdict(enum.Enum):
    SAT = enum.auto()
    UNSAT = enum.auto()
    GAVE_UP = enum.auto()
    WRONG_ASSIGNMENT = enum.auto()


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    bitmap: bytes = b""
    """With SAT, the checked assignment: bit v - 1 is variable v as it was sent."""


@dataclass(frozen=True)
class Measured:
    values: list[float]
    answer: Answer | None = None
    """SAT or UNSAT, if a probe happened on it."""


@dataclass(frozen=True)
class Parse:
    """Files: the input, and an empty memory file for the formula."""

    source: Source
    limits: Limits
    spawns = False

    def run(self, bench: Workbench) -> Shape:
        from satfolio_server.tasks import work

        return work.parse(self.source, self.limits, bench)


@dataclass(frozen=True)
class Solve:
    """Files: the formula."""

    solver: Solver
    shape: Shape

    @property
    def spawns(self) -> bool:
        return isinstance(self.solver, External)

    def run(self, bench: Workbench) -> Answer | Failure:
        from satfolio_server.tasks import work

        return work.solve(self.solver, self.shape, bench)


@dataclass(frozen=True)
class Measure:
    """Files: the formula."""

    group: str
    shape: Shape
    spawns = False

    def run(self, bench: Workbench) -> Measured:
        from satfolio_server.tasks import work

        return work.measure(self.group, self.shape, bench)
