"""Divides the feature steps into early ones, which every formula pays for, and late ones.

A step that costs a tenth of a typical solve is too dear for a formula that some member is about to answer, and cheap
for one that has resisted for a while. So late steps wait until the search has taken many times their expected cost.
"""

import numpy as np

from satfolio_models.basics import FeatureStep
from satfolio_models.portfolio import LateSteps
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import SECONDS_OF_A_CALL

_EARLY_SLOWDOWN = 0.03
"""What the early steps together may add to the quickest member's time, in the geometric mean."""
_PATIENCE = 25
"""The search goes on for this many times the late steps' cost before it pays for them."""
_EASY_SECONDS = 0.01
"""A formula that takes less is left to the presolvers."""


def defer_steps(scenario: Scenario, steps: tuple[FeatureStep, ...]) -> tuple[tuple[FeatureStep, ...], LateSteps]:
    """The steps with the late ones last. None is late unless the scenario knows its formulas' sizes."""
    best = scenario.solve_time.min(1)
    rows = (scenario.words > 0) & (best > _EASY_SECONDS) & np.isfinite(best)
    if not rows.any() or any(step.requires for step in steps):
        return steps, LateSteps()
    costs = {step: scenario.step_cost[rows, scenario.steps.index(step)] for step in steps}
    slowdowns = {step: np.log1p(costs[step] / (best[rows] + SECONDS_OF_A_CALL)).mean() for step in steps}
    # A step on a form says whether the members that use the form can pay, so it is needed for the first choice.
    ranked = sorted(steps, key=lambda step: (not step.form, slowdowns[step]))
    spent = np.cumsum([slowdowns[step] * (not step.form) for step in ranked])
    early = max(1, int(np.count_nonzero(spent <= _EARLY_SLOWDOWN)))
    if early == len(steps):
        return steps, LateSteps()
    # A fixed cost and one for each word, fitted to the relative error.
    cost = np.maximum(np.sum([costs[step] for step in ranked[early:]], 0), 1e-6)
    terms = np.column_stack([1 / cost, scenario.words[rows] / cost])
    fixed, a_word = _PATIENCE * np.linalg.lstsq(terms, np.ones(len(cost)))[0].clip(0)
    return tuple(ranked), LateSteps(len(steps) - early, float(f"{fixed:.3g}"), float(f"{a_word:.3g}"))
