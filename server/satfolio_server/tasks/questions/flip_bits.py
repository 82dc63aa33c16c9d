"""A local search for an assignment that falsifies little weight among some preferred literals."""

from collections.abc import Mapping

from satfolio_server.runtime.failure import Failure
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.incremental import WarmSolver
from satfolio_server.tasks.results import Answer


def ask(solver: WarmSolver, weights: Mapping[int, int] = {}, ticks: int = 0) -> Answer | Failure:
    preferences = dict(zip(solver.compact(list(weights)), weights.values(), strict=True))
    return judge(solver.formula, solver.cadical.flip_bits(solver.assumptions, preferences, ticks), Evidence())
