"""A session's solver: one CaDiCaL that stays warm in its worker, and takes only the clauses that are new."""

import contextlib
import weakref
from dataclasses import replace

from satfolio_server.formula.growing import GrowingFormula
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.cadical import Cadical
from satfolio_server.tasks.definitions import Answer, Query
from satfolio_server.tasks.work import judge

_OPTIONS = {"factor": 0}


def answer(query: Query, context: TaskContext) -> Answer:
    if __name__ not in context.kept:
        context.kept[__name__] = _WarmSolver()
    solver: _WarmSolver = context.kept[__name__]
    return solver.answer(query, context)


class _WarmSolver:
    def __init__(self) -> None:
        self._formula = GrowingFormula()
        self._cadical: Cadical | None = None
        self._loaded = 0

    def answer(self, query: Query, context: TaskContext) -> Answer:
        formula = self._formula.catch_up(
            context.files[0], query.words, query.assumptions, query.declared_variables, query.limits
        )
        given = formula.assuming()
        claim = self._loaded_with(given).search_assuming(given.assumptions)
        return replace(judge(formula, claim), variables=formula.shape.declared_variables)

    def _loaded_with(self, formula: Formula) -> Cadical:
        if self._cadical:
            self._cadical.add(formula.literals[self._loaded :], formula.shape.variables)
        else:
            cleanup = contextlib.ExitStack()
            weakref.finalize(self, cleanup.close)
            self._cadical = Cadical(formula, _OPTIONS, cleanup)
        self._loaded = formula.shape.length
        return self._cadical
