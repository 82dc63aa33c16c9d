"""DPLL probing: each dive makes random decisions, with unit propagation, until it meets a conflict.

The features say how much propagation follows from a few decisions, and how deep the dives get. The mean of 2^depth over
the dives estimates the size of the search tree (Knuth, 1975), and so how hard a refutation would be.
"""

import numpy as np

from satfolio_server.features.probe import Probe, after_propagation
from satfolio_server.formula.index import ClauseIndex
from satfolio_server.formula.propagation import SIZE, WORK, Simplified, Trail, assume, is_free, new_trail, undo
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, draw, kernel, random_below, random_state
from satfolio_server.solvers.claim import NoValues

DEPTHS = (1, 4, 16, 64, 256)
MOST_DIVES = 100
_WORK = 300_000


def dives(formula: Formula) -> Probe:
    return after_propagation("dpll", formula, _probe)


def _probe(simplified: Simplified) -> Probe:
    index = simplified.index
    trail, order = new_trail(index), np.flatnonzero(np.diff(index.occurrence_starts[::2])).astype(np.uint32)
    assigned, depths = np.zeros((MOST_DIVES, len(DEPTHS)), np.int64), np.zeros(MOST_DIVES, np.int64)
    count = _dive(index, trail, order, random_state(1), assigned, depths)
    depths, variables = depths[:count], len(order)
    values = [
        np.count_nonzero(simplified.fixed) / len(trail.codes),
        *assigned[:count].mean(0) / variables,
        depths.mean(),
        depths.std() / depths.mean(),
        depths.mean() / variables,
        (np.logaddexp2.reduce(depths + 1.0) - np.log2(count)) / variables,
    ]
    return Probe(values, trail.is_true[0::2] if trail.counters[SIZE] else NoValues.GAVE_UP)


@kernel
def _dive(index: ClauseIndex, trail: Trail, order: Array, random: Array, assigned: Array, depths: Array) -> int:
    """Returns the number of dives. One that meets no conflict is the last, and stays on the trail."""
    for dive in range(MOST_DIVES):
        consistent, drawn = True, 0
        while consistent and drawn < len(order):
            code = 2 * draw(order, drawn, len(order), random) + random_below(random, 2)
            drawn += 1
            if is_free(trail, code):
                size = trail.counters[SIZE]
                consistent = assume(index, trail, code)
                depths[dive] += 1
                for column in range(len(DEPTHS)):
                    if depths[dive] <= DEPTHS[column]:
                        # How much a conflict propagated depends on the order of the clauses, so it is left out.
                        assigned[dive, column] = trail.counters[SIZE] if consistent else size
        if consistent:
            return dive + 1
        undo(index, trail, 0)
        if trail.counters[WORK] > _WORK:
            return dive + 1
    return MOST_DIVES
