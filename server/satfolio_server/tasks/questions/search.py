"""Whether the clauses are satisfiable under the assumptions."""

from satfolio_server.runtime.failure import Failure
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.incremental import WarmSolver
from satfolio_server.tasks.results import Answer


def ask(solver: WarmSolver, **budget: int) -> Answer | Failure:
    """The budget may limit `conflicts` and `decisions`."""
    limits = {name: most for name, most in budget.items() if most > 0}
    return judge(solver.formula, solver.cadical.search_assuming(solver.assumptions, **limits), Evidence(core=True))
