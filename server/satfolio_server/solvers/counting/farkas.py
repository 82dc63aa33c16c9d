"""Asks HiGHS why constraints have no fractional solution. By Farkas' lemma, the reason is a weighted sum."""

import highspy
import numpy as np

from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.counting.constraints import MOST_WEIGHT, AtLeast

_MOST_LITERALS = 300_000
# Presolve would find the contradiction without leaving the weights.
_OPTIONS: dict[str, bool | int | str] = {"output_flag": False, "threads": 1, "presolve": "off", "solver": "simplex"}
_PIVOTS_TIMES_LITERALS = 200_000_000


def farkas_weights(constraints: AtLeast) -> Array | None:
    """A whole number for each constraint. They come from floating point, so they are only a proposal."""
    if len(constraints.codes) > _MOST_LITERALS:
        return None
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in _OPTIONS.items():
        highs.setOptionValue(name, value)
    highs.setOptionValue("simplex_iteration_limit", _PIVOTS_TIMES_LITERALS // len(constraints.codes))
    _state(highs, constraints)
    highs.run()
    if highs.getModelStatus() != highspy.HighsModelStatus.kInfeasible:
        return None
    _, found, ray = highs.getDualRay()  # type: ignore[attr-defined]
    sizes = np.abs(ray)
    if not found or not 0 < sizes.max() < np.inf:
        return None
    return np.asarray(np.rint(sizes / sizes.max() * MOST_WEIGHT), np.int64)


def _state(highs: highspy.Highs, constraints: AtLeast) -> None:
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
