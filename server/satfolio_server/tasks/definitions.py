"""The tasks that the runtime can be given. The daemon only names them: workers alone import the code behind them.

A task's first files are the formula as it was sent and then, in order, each form that the task builds on.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from satfolio_server.catalog.members import Component, Member
from satfolio_server.catalog.solvers import External
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, Measured


@dataclass(frozen=True)
class Parse:
    """Files: the input, unless it is given as `text`, and last the memory file to fill.

    It can be run again, unless the input is a pipe.
    """

    source: Source
    limits: Limits
    start: int = 0
    """Where a seekable input begins."""
    text: bytes | None = None
    spawns = False

    def run(self, context: TaskContext) -> Shape:
        from satfolio_server.tasks import parsing

        return parsing.parse(self.source, self.limits, self.start, self.text, context)


@dataclass(frozen=True)
class Transform:
    """Applies the last of `transforms` to the form that the others made. The last file is the one to fill."""

    transforms: tuple[Component, ...]
    wanted: Evidence
    most_bytes: int

    @property
    def spawns(self) -> bool:
        return TRANSFORMS[self.transforms[-1].name].spawns

    def run(self, context: TaskContext) -> Shape | Answer | Failure:
        from satfolio_server.tasks import solving

        return solving.transform(self.transforms, self.wanted, self.most_bytes, context)


@dataclass(frozen=True)
class Solve:
    member: Member
    wanted: Evidence = field(default_factory=Evidence)
    after: Parse | None = None
    """For a small input, parsing in the same task saves a round trip that would cost more than the work."""

    @property
    def spawns(self) -> bool:
        return isinstance(self.member.solver, External)

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import solving

        if self.after:
            self.after.run(context)
            context.report_loaded = lambda: None  # Only collection asks, and the message would wake the daemon.
        return solving.solve(self.member, self.wanted, context)


@dataclass(frozen=True)
class Prove:
    """After the formula come a scratch memory file and one for the proof. It can be run again."""

    member: Member
    wanted: Evidence
    most_bytes: int
    """Of each of the two files. The solver's memory is less by those that it needs."""
    spawns = False

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import proving

        return proving.prove(self.member, self.wanted, self.most_bytes, context)


@dataclass(frozen=True)
class Question:
    name: str = "search"
    """Of a module in `tasks.questions`."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    parameters: Mapping[str, int] = field(default_factory=dict)
    """CaDiCaL's options."""


@dataclass(frozen=True)
class Query:
    """Files: a session's clauses and then its phases, as int32 literals in its own numbers. Both only ever grow.

    The solver stays in `context.kept`.
    """

    words: int
    """So many of the first file's count. They are whole clauses."""
    assumptions: tuple[int, ...]
    limits: Limits
    variables: int = 0
    """The assignment covers at least this many."""
    phases: int = 0
    """So many of the second file's count."""
    question: Question = field(default_factory=Question)
    spawns = False

    def run(self, context: TaskContext) -> Answer | Failure:
        from satfolio_server.tasks import incremental

        return incremental.answer(self, context)


@dataclass(frozen=True)
class Measure:
    group: str
    wanted: Evidence = field(default_factory=Evidence)
    spawns = False

    def run(self, context: TaskContext) -> Measured:
        from satfolio_server.tasks import solving

        return solving.measure(self.group, self.wanted, context)
