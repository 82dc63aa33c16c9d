"""CryptoMiniSat, loaded from the flat array of literals.

Loading this way drops empty clauses. That is safe, because `tasks` answers such formulas before it loads a solver.
"""

import numpy as np
import pycryptosat

from satfolio_server.catalog.components import Options
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, Core, NoValues, Search


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    solver = pycryptosat.Solver()
    context.cleanup.callback(lambda: solver)  # Keeps the solver alive until the reply has been sent.
    if formula.shape.clauses:
        solver.add_clauses(formula.literals)
    if (highest := formula.shape.variables) > solver.nb_vars():
        solver.add_clause([highest, -highest])  # Only variables that it knows can be assumed.

    def search() -> Claim:
        satisfiable, values = solver.solve(formula.assumptions)
        if satisfiable is None:
            return NoValues.GAVE_UP
        if satisfiable:
            return np.array(values[1:], np.bool_)
        if not formula.assumptions:
            return NoValues.UNSATISFIABLE
        return Core([-literal for literal in solver.get_conflict()])

    return search
