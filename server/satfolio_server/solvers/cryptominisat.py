"""CryptoMiniSat, loaded from the flat buffer. That route drops empty clauses, which `tasks` answers first."""

import numpy as np
import pycryptosat

from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers.claim import Claim, NoValues, Options, Search


def load(formula: Formula, options: Options, bench: Workbench) -> Search:
    solver = pycryptosat.Solver()
    bench.cleanup.callback(lambda: solver)  # Keeps it from being freed before the reply.
    solver.add_clauses(formula.literals)

    def search() -> Claim:
        satisfiable, values = solver.solve()
        if satisfiable is None:
            return NoValues.GAVE_UP
        return np.array(values[1:], np.bool_) if satisfiable else NoValues.UNSATISFIABLE

    return search
