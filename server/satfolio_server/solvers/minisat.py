"""MiniSat. Its propagation is cheap and it seldom restarts, which suits easy planning and scheduling formulas."""

from satfolio_server.catalog.components import Options
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.minisat_family import Family

_MINISAT = Family("minisat22_", "9Minisat22")


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    return _MINISAT.load(_MINISAT.create(context), formula, bool(options["phase"]))
