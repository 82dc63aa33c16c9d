"""CDCL probing: run CaDiCaL briefly and read its statistics, which show how the formula behaves under search.

The run is limited in conflicts and in ticks, CaDiCaL's estimate of its memory accesses. Unlike a time limit, these give
the same features on any machine.
"""

import contextlib

from satfolio_server.features.probe import Probe
from satfolio_server.formula.stored import Formula
from satfolio_server.solvers.cadical import Cadical

CONFLICTS, TICKS = 500, 500_000
OPTIONS = {"factor": 0, "lucky": 0, "inprocessing": 0, "preprocesslight": 0}
_COUNTERS = ("conflicts", "decisions", "propagations", "ticks", "fixed", "redundant")


def conflicts(formula: Formula) -> Probe:
    with contextlib.ExitStack() as cleanup:
        solver = Cadical(formula, OPTIONS, cleanup)
        claim = solver.search(conflicts=CONFLICTS, ticks=TICKS)
        conflicts, decisions, propagations, ticks, fixed, learned = map(solver.statistic, _COUNTERS)
    values = [
        conflicts,
        decisions / max(1, conflicts),
        propagations / max(1, conflicts),
        propagations / max(1, decisions),
        ticks / max(1, propagations),
        fixed / max(1, formula.shape.variables),
        learned / max(1, conflicts),
    ]
    return Probe(values, claim)
