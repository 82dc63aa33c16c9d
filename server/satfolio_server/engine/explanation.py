"""Computes a formula's features, and asks the policy what it would do with them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from satfolio_client.results import Explanation, PlannedStep, Prediction, Stage
from satfolio_models.bundle import Bundle
from satfolio_models.plans import Planned, unfold
from satfolio_models.situation import Compute, Situation
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.search import measure
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.runtime import Runtime

_CUTOFFS_SHOWN = 4
"""A plan without a timeout never ends, so it is shown only this far."""


async def explain(
    runtime: Runtime, bundle: Bundle, parsed: Parsed, situation: Situation, warnings: tuple[str, ...]
) -> Explanation:
    portfolio, trace = bundle.portfolio, Trace()
    steps: dict[str, tuple[float, Sequence[float] | None]] = {}
    for step in portfolio.steps:
        seconds = portfolio.feature_seconds - sum(cost for cost, _ in steps.values())
        measured = await measure(runtime, parsed, step.name, seconds, trace) if seconds > 0 else None
        steps[step.name] = (trace.steps[-1].seconds, measured.values if measured else None)
    if math.isinf(situation.timeout):
        situation = replace(situation, timeout=_CUTOFFS_SHOWN * portfolio.cutoff)
    plan = tuple(map(_planned_step, unfold(portfolio, situation, steps.__getitem__)))
    features = {
        name: value
        for step in portfolio.steps
        for name, value in zip(step.features, steps[step.name][1] or (), strict=False)
    }
    predictions: list[Prediction] = []
    if (values := portfolio.feature_vector({name: found for name, (_, found) in steps.items()})) is not None:
        forecast = portfolio.selector.forecast(values, situation.timeout)
        predictions = [
            Prediction(*pair) for pair in zip(portfolio.solver_names, forecast.seconds.tolist(), strict=True)
        ]
    predictions.sort(key=lambda prediction: prediction.seconds)
    return Explanation(bundle.digest, features, tuple(predictions), plan, warnings + parsed.shape.warnings)


def _planned_step(planned: Planned) -> PlannedStep:
    if isinstance(planned.action, Compute):
        return PlannedStep(Stage.FEATURES, planned.action.step, planned.seconds)
    return PlannedStep(Stage[planned.action.role.name], planned.action.solver, planned.seconds)
