"""Known-answer probes: feature vectors that a bundle stores with the predictions and the plan that they gave.

A digest shows that a bundle is as its writer left it. Probes show that this installation also reads it as its writer
did, so that what is served is what was scored.
"""

import itertools
import math
from typing import Any

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.plans import Outcomes, unfold
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Run, SearchState

_MOST_PROBES = 64
_RUNS_A_PLAN = 4
"""Beyond the presolvers. A whole plan would slow down every start."""

Plan = list[tuple[str, float]]


def predictions(portfolio: Portfolio, probes: Array) -> Array:
    return np.array([portfolio.selector.forecast(values, portfolio.cutoff).seconds for values in probes])


def first_runs(portfolio: Portfolio, values: Array) -> Plan:
    """Each run's name and length, if none of them found an answer."""
    remaining = iter(values.tolist())
    found = {step.name: (0.0, list(itertools.islice(remaining, len(step.features)))) for step in portfolio.steps}
    state = SearchState({solver.name: solver for solver in portfolio.solvers}, portfolio.cutoff)
    planned = (step for step in unfold(portfolio, state, Outcomes(found.__getitem__)) if step.seconds)
    runs = ((step.action.name, step.seconds) for step in planned if isinstance(step.action, Run))
    return list(itertools.islice(runs, len(portfolio.presolvers) + _RUNS_A_PLAN))


def check_probes(portfolio: Portfolio, probes: Array, expected: Array, plans: list[Any]) -> None:
    """A bundle of format 1 has no `plans`."""
    width = sum(len(step.features) for step in portfolio.steps)
    if probes.shape[1:] != (width,) or expected.shape != (len(probes), len(portfolio.solvers)):
        raise DataError("its probes do not fit its features and solvers")
    if not 1 <= len(probes) <= _MOST_PROBES:
        raise DataError(f"it should have from 1 to {_MOST_PROBES} probes")
    if not np.allclose(predictions(portfolio, probes), expected, rtol=1e-4):
        raise DataError("its model does not give the known answers to its probes")
    if not first_runs(portfolio, probes[0]):
        raise DataError("its plan is empty")
    # Another processor's rounding may break a near tie the other way, so a few plans are allowed to differ.
    differing = sum(
        not _agree(first_runs(portfolio, values), plan) for values, plan in zip(probes, plans, strict=False)
    )
    if 4 * differing > len(plans):
        raise DataError("it does not give the known plans for its probes")


def _agree(plan: Plan, known: list[Any]) -> bool:
    return len(plan) == len(known) and all(
        name == known_name and math.isclose(seconds, known_seconds, rel_tol=1e-3)
        for (name, seconds), (known_name, known_seconds) in zip(plan, known, strict=True)
    )
