"""A session's solver: one CaDiCaL that stays warm in its worker, and takes only the clauses that are new."""

import contextlib
import weakref

from satfolio_server.formula.growing import GrowingFormula
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.cadical import Cadical
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.results import Answer


def answer(
    words: int, assumptions: tuple[int, ...], declared: int, limits: Limits, context: TaskContext
) -> Answer | Failure:
    if __name__ not in context.kept:
        context.kept[__name__] = _WarmSolver()
    solver: _WarmSolver = context.kept[__name__]
    formula = solver.formula.catch_up(context.files[0], words, assumptions, declared, limits)
    given = formula.assuming()
    return judge(formula, solver.loaded_with(given).search_assuming(given.assumptions), Evidence(core=True))


class _WarmSolver:
    def __init__(self) -> None:
        self.formula = GrowingFormula()
        self._cadical: Cadical | None = None
        self._loaded = 0

    def loaded_with(self, formula: Formula) -> Cadical:
        if self._cadical:
            self._cadical.add(formula.literals[self._loaded :], formula.shape.variables)
        else:
            cleanup = contextlib.ExitStack()
            weakref.finalize(self, cleanup.close)
            self._cadical = Cadical(formula, {}, cleanup)
        self._loaded = formula.shape.length
        return self._cadical
