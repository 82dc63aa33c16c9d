"""Which feature steps are worth their time, and what the policy gets to see of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from satfolio_models.basics import Array, FeatureStep
from satfolio_models.tables.scenario import Scenario, StepStatus

SECONDS_OF_A_CALL = 0.0015
"""What even a trivial request takes."""
FEATURE_LIMIT_SHARE = 0.05
"""Of the cutoff, for all steps together."""
_DEAREST_MEAN_SHARE = 0.01
_MOST_FORMULAS_LOST = 0.1
_WORTH_OF_FEATURES = 0.02
"""Of the cutoff: what it is worth paying for all features together."""


@dataclass(frozen=True)
class Observed:
    """What computing some steps in order, within a limit, comes to on each formula."""

    values: Array
    """NaN for steps that were cut, failed or not reached."""
    seconds: Array
    complete: Array
    solved_after: Array
    """When a step solves the formula; else infinite."""


def observe(scenario: Scenario, steps: Sequence[FeatureStep], limit: float, stop_at_failure: bool) -> Observed:
    values, seconds = scenario.values[:, scenario.columns_of(steps)], np.zeros(len(scenario))
    complete, solved_after = np.ones(len(scenario), bool), np.full(len(scenario), np.inf)
    gave_values: dict[str, Array] = {}
    start = 0
    for step in steps:
        column, own = scenario.steps.index(step), values[:, start : start + len(step.features)]
        cost, left = scenario.step_cost[:, column], limit - seconds
        runs = np.all([left > 0, complete | (not stop_at_failure), *(gave_values[name] for name in step.requires)], 0)
        finishes = runs & (cost <= left)
        seconds = seconds + runs * np.minimum(cost, left)
        solves = finishes & (scenario.step_status[:, column] == StepStatus.PRESOLVED)
        solved_after = np.where(solves, np.minimum(solved_after, seconds), solved_after)
        gave_values[step.name] = finishes & scenario.gives_values[:, column]
        own[~gave_values[step.name]] = np.nan
        complete &= gave_values[step.name]
        start += len(step.features)
    return Observed(values, seconds, complete, solved_after)


def choose_steps(scenario: Scenario) -> tuple[FeatureStep, ...]:
    """Add steps, cheapest first, unless one is dear on average or often fails where the others do not."""
    limit = FEATURE_LIMIT_SHARE * scenario.cutoff
    mean_cost = dict(zip(scenario.steps, np.minimum(scenario.step_cost, limit).mean(0), strict=True))
    chosen: list[FeatureStep] = []
    untried, usable = sorted(scenario.steps, key=mean_cost.__getitem__), 1.0
    while step := next((s for s in untried if {*s.requires} <= {done.name for done in chosen}), None):
        untried.remove(step)
        observed = observe(scenario, [each for each in (*chosen, step) if not each.form], limit, stop_at_failure=True)
        now_usable = float(np.mean(observed.complete | np.isfinite(observed.solved_after)))
        # That a step's form does not exist for some formulas is no failure: it tells the selector as much.
        is_reliable = step.form or usable - now_usable <= _MOST_FORMULAS_LOST
        is_cheap = mean_cost[step] <= _DEAREST_MEAN_SHARE * scenario.cutoff and is_reliable
        if is_cheap or not any(done.features for done in chosen):
            chosen.append(step)
            usable = now_usable
    return tuple(chosen)


def worthwhile_steps(scenario: Scenario, steps: Sequence[FeatureStep], importances: Array) -> tuple[FeatureStep, ...]:
    """Those whose share of the features' importance pays for their time, with the steps that they require."""
    limit, solvable = FEATURE_LIMIT_SHARE * scenario.cutoff, scenario.solved.any(1)
    costs = dict(zip(scenario.steps, np.minimum(scenario.step_cost[solvable], limit).mean(0), strict=True))
    parts = np.split(
        importances / max(importances.sum(), 1e-12), np.cumsum([len(step.features) for step in steps[:-1]])
    )
    gains = {
        step: part.sum() * _WORTH_OF_FEATURES * scenario.cutoff - costs[step]
        for step, part in zip(steps, parts, strict=True)
    }
    most_important = steps[int(np.argmax([part.sum() for part in parts]))]
    kept = {step.name for step in steps if gains[step] > 0 or step == most_important}
    for step in reversed(steps):
        if step.name in kept:
            kept.update(step.requires)
    return tuple(step for step in steps if step.name in kept)
