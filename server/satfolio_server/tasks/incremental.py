"""A session's solver: one CaDiCaL that stays warm in its worker, and takes only the clauses and phases that are new."""

import contextlib
import importlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from satfolio_server.formula.growing import GrowingFormula
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.cadical import Cadical
from satfolio_server.tasks.definitions import Query
from satfolio_server.tasks.results import Answer, Findings


def answer(query: Query, context: TaskContext) -> Answer | Failure:
    if __name__ not in context.kept:
        context.kept[__name__] = WarmSolver()
    solver: WarmSolver = context.kept[__name__]
    solver.catch_up(query, context.files)
    before = solver.cadical.counters()
    ask = importlib.import_module(f"satfolio_server.tasks.questions.{query.question.name}").ask
    outcome: Answer | Failure = ask(solver, **query.question.arguments)
    if isinstance(outcome, Failure):
        return outcome
    work = {name: count - before[name] for name, count in solver.cadical.counters().items()}
    findings = replace(outcome.findings or Findings(), work=work, ignored_parameters=solver.ignored_parameters)
    return replace(outcome, variables=solver.formula.shape.declared_variables, findings=findings)


class WarmSolver:
    cadical: Cadical
    formula: Formula
    """With the query's assumptions as its last unit clauses, as the gate takes it."""
    assumptions: tuple[int, ...]
    """In compact numbers, as `cadical` takes them."""

    def __init__(self) -> None:
        self.ignored_parameters: tuple[str, ...] = ()
        self._growing = GrowingFormula()
        self._cleanup = contextlib.ExitStack()
        self._parameters: Mapping[str, int] | None = None
        self._loaded = self._phases_loaded = 0

    def __del__(self) -> None:
        self._cleanup.close()

    def catch_up(self, query: Query, files: Sequence[int]) -> None:
        self._limits = query.limits
        self.formula = self._growing.catch_up(files[0], query.words, query.assumptions, query.variables, query.limits)
        given = self.formula.assuming()
        if query.question.parameters == self._parameters:
            self.cadical.add(given.literals[self._loaded :], given.shape.variables)
        else:
            self._start_anew(given, query.question.parameters)
        self.assumptions, self._loaded = given.assumptions, given.shape.length
        if new := query.phases - self._phases_loaded:
            phases = np.frombuffer(os.pread(files[1], 4 * new, 4 * self._phases_loaded), "<i4")
            self.cadical.set_phases(self.compact(phases.tolist()))
            self._phases_loaded = query.phases

    def compact(self, literals: Sequence[int]) -> list[int]:
        """The solver's numbers for literals as they were sent. Variables that are new are added to `formula`."""
        numbered, self.formula = self._growing.number(literals, self.formula, self._limits)
        self.cadical.add(self.formula.literals[:0], self.formula.shape.variables)
        return numbered

    def _start_anew(self, given: Formula, parameters: Mapping[str, int]) -> None:
        """CaDiCaL takes its options before its clauses. With `factor`, it would take the numbers of later variables."""
        self._cleanup.close()
        known = {name: value for name, value in parameters.items() if Cadical.has_option(name)}
        usable = {name: value for name, value in known.items() if not (name == "factor" and value)}
        self.cadical = Cadical(given, usable, self._cleanup)
        self.ignored_parameters = tuple(sorted(parameters.keys() - usable.keys()))
        self._parameters, self._phases_loaded = parameters, 0
