"""Features of the LP relaxation: variables range over [0, 1], and each clause's literals must sum to at least 1.

The objective is to maximise the total of those sums. The features say how large it gets, and how close the solution is
to integral. A simplex solver would take seconds on mid-sized formulas. This takes a bounded number of preconditioned
primal-dual steps (Pock and Chambolle, 2011), which reach the optimum on small formulas and approach it on large ones.
"""

import numpy as np

from satfolio_server.features import spread
from satfolio_server.features.probe import Probe, after_propagation
from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.formula.propagation import Simplified
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array, kernel

_WORK = 1_000_000
_FEWEST_STEPS, _MOST_STEPS = 4, 1000
_NEARLY_INTEGRAL = 0.01


def relaxation(formula: Formula) -> Probe:
    return after_propagation("lp", formula, _probe)


def solve_relaxation(index: ClauseIndex) -> tuple[Array, Array]:
    """Each variable's value, and each clause's sum."""
    values, clauses = np.full(len(index.occurrence_starts) // 2, 0.5), len(index.clause_starts) - 1
    steps = min(max(_WORK // len(index.codes), _FEWEST_STEPS), _MOST_STEPS)
    sums = np.empty(clauses)
    _iterate(index, steps, values, np.empty(2 * len(values)), np.zeros(clauses), sums)
    return values, sums


def _probe(simplified: Simplified) -> Probe:
    index = simplified.index
    values, sums = solve_relaxation(index)
    slack = np.minimum(values, 1 - values)[np.diff(index.occurrence_starts[::2]) > 0]
    objective, violation = sums.sum() / len(index.codes), np.maximum(0, 1 - sums).mean()
    return Probe([objective, violation, np.mean(slack < _NEARLY_INTEGRAL), *spread.of_fractions(slack.round(2))])


@kernel
def _iterate(index: ClauseIndex, steps: int, values: Array, extrapolated: Array, duals: Array, sums: Array) -> None:
    """`extrapolated` holds each literal's value plus its last change. `duals` holds each clause's dual variable."""
    for step in range(steps + 1):
        for variable in range(len(values)):
            positive, negative = clauses_with(index, 2 * variable), clauses_with(index, 2 * variable + 1)
            before, gradient = values[variable], float(len(positive) - len(negative))
            if step < steps:
                for clause in positive:
                    gradient += duals[clause]
                for clause in negative:
                    gradient -= duals[clause]
                values[variable] = min(1.0, max(0.0, before + gradient / max(1, len(positive) + len(negative))))
            extrapolated[2 * variable] = 2 * values[variable] - before
            extrapolated[2 * variable + 1] = 1 - extrapolated[2 * variable]
        for clause in range(len(sums)):
            codes, total = clause_of(index, clause), 0.0
            for code in codes:
                total += extrapolated[code]
            sums[clause] = total
            duals[clause] = max(0.0, duals[clause] + (1 - total) / len(codes))
