"""Finds a certificate that cardinality constraints have no solution, even with variables anywhere in [0, 1].

By Farkas' lemma, an infeasible linear program has a weighted sum of its constraints that is contradictory. The LP
solver HiGHS gives the weights as its dual ray.
"""

import highspy
import numpy as np

from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.counting.constraints import MOST_WEIGHT, AtLeast

_MOST_LITERALS = 300_000
# Presolve is off because it can detect infeasibility without giving a dual ray.
_OPTIONS: dict[str, bool | int | str] = {"output_flag": False, "threads": 1, "presolve": "off", "solver": "simplex"}
_PIVOTS_TIMES_LITERALS = 200_000_000


def farkas_weights(constraints: AtLeast) -> Array | None:
    """An integer weight for each constraint. They are rounded from floating point, so `refutes` must check them."""
    if len(constraints.codes) > _MOST_LITERALS:
        return None
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    highs.setOptionValue("simplex_iteration_limit", _PIVOTS_TIMES_LITERALS // len(constraints.codes))
    _add_constraints(highs, constraints)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kInfeasible:
        return None
    _, found, ray = highs.getDualRay()  # type: ignore[attr-defined]
    sizes = np.abs(ray)
    if not found or not 0 < sizes.max() < np.inf:
        return None
    return np.asarray(np.rint(sizes / sizes.max() * MOST_WEIGHT), np.int64)


def _add_constraints(highs: highspy.Highs, constraints: AtLeast) -> None:
    """A negated literal counts as one minus its variable."""
    variables, columns = np.unique(constraints.codes >> 1, return_inverse=True)
    negated = constraints.codes & 1
    starts = np.cumsum(constraints.lengths) - constraints.lengths
    lower = (constraints.bounds - np.add.reduceat(negated, starts)).astype(np.float64)
    upper = np.full(len(lower), np.inf)
    highs.addVars(len(variables), np.zeros(len(variables)), np.ones(len(variables)))
    highs.addRows(
        len(lower), lower, upper, len(columns), starts.astype(np.int32), columns.astype(np.int32), 1.0 - 2.0 * negated
    )
