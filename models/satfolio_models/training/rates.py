"""Times that follow from a formula's size, with no need for a model: loading it, and work that is known in advance."""

import numpy as np

from satfolio_models.basics import FeatureStep
from satfolio_models.definitions import solver_in
from satfolio_models.portfolio import KnownWork
from satfolio_models.tables.scenario import Scenario

_LONGEST_RUNS = 8


def load_rates(scenario: Scenario) -> tuple[float, ...]:
    """By member, in seconds a word; 0 if no load was timed. Small formulas show only fixed costs, and are left out."""
    rates = []
    for seconds in scenario.load_time.T:
        timed = np.isfinite(seconds) & (scenario.words > 0)
        large = timed & (scenario.words >= np.quantile(scenario.words[timed], 0.75)) if timed.any() else timed
        rates.append(_rounded(np.median(seconds[large] / scenario.words[large])) if large.any() else 0.0)
    return tuple(rates)


def known_work(scenario: Scenario, steps: tuple[FeatureStep, ...]) -> tuple[KnownWork, ...]:
    """For each member whose solver has a feature named after it, as `simulation` has `simulation_work`."""
    found, own_time = [], scenario.runtime - scenario.transform_seconds
    for column, member in enumerate(scenario.solvers):
        feature = f"{solver_in(member.definition)}_work"
        if any(feature in step.features and member.forms[-1:] == (step.form,) for step in steps):
            work = scenario.values[:, scenario.feature_names.index(feature)]
            rows = np.flatnonzero(scenario.solved[:, column] & (work > 0) & (scenario.answers == "UNSAT"))
            if len(rows := rows[np.argsort(-work[rows])[:_LONGEST_RUNS]]):
                rate = np.median(np.maximum(own_time[rows, column], 0) / work[rows])
                found.append(KnownWork(member.name, feature, _rounded(rate)))
    return tuple(found)


def _rounded(rate: float) -> float:
    return float(f"{rate:.3g}")
