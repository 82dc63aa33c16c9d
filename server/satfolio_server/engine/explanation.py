"""Asks the policy what it would do with a formula's features."""

import math
from collections.abc import Mapping
from dataclasses import replace

from satfolio_client.results import End, Explanation, Neighbour, PlannedStep, Prediction, Stage
from satfolio_models.bundle import Bundle
from satfolio_models.plans import Outcomes, Planned, unfold
from satfolio_models.portfolio import Similar
from satfolio_models.state import Compute, SearchState
from satfolio_server.engine.trace import Trace

_CUTOFFS_SHOWN = 4
"""A plan without a timeout never ends, so it is shown only this far."""


def explain(
    bundle: Bundle, state: SearchState, measured: Mapping[str, list[float]], trace: Trace, warnings: tuple[str, ...]
) -> Explanation:
    """The trace has the time of each feature group, and of the transforms that they needed."""
    portfolio = bundle.portfolio
    seconds = {step.name: step.seconds for step in trace.steps}
    failed = {step.name: step.seconds for step in trace.steps if step.end is not End.FINISHED}
    outcomes = Outcomes(lambda group: (seconds.get(group, math.inf), measured.get(group)), seconds, failed)
    if math.isinf(state.timeout):
        state = replace(state, timeout=_CUTOFFS_SHOWN * portfolio.cutoff)
    plan = tuple(map(_planned_step, unfold(portfolio, state, outcomes)))
    features = {
        name: value
        for step in portfolio.steps
        for name, value in zip(step.features, measured.get(step.name, ()), strict=False)
    }
    explanation = Explanation(bundle.digest, features, (), plan, warnings)
    values = portfolio.feature_vector(measured)
    if values is None:
        return explanation
    forecast = portfolio.selector.forecast(values, state.timeout)
    chances = [None] * len(portfolio.solvers) if forecast.chances is None else forecast.chances.tolist()
    predictions = map(Prediction, portfolio.solver_names, forecast.seconds.tolist(), chances)
    return replace(
        explanation,
        predictions=tuple(sorted(predictions, key=lambda p: (-round(p.chance or 0, 2), p.seconds))),
        satisfiable=None if math.isnan(forecast.satisfiable) else forecast.satisfiable,
        similar=tuple(_neighbour(bundle, similar) for similar in forecast.similar),
    )


def _neighbour(bundle: Bundle, similar: Similar) -> Neighbour:
    name, quickest = bundle.trained_on["formulas"][similar.row], int(similar.times.argmin())
    if math.isinf(seconds := float(similar.times[quickest])):
        return Neighbour(name, similar.weight, "", 0.0)
    return Neighbour(name, similar.weight, bundle.portfolio.solver_names[quickest], seconds)


def _planned_step(planned: Planned) -> PlannedStep:
    if isinstance(planned.action, Compute):
        return PlannedStep(Stage.FEATURES, planned.action.step, planned.seconds)
    return PlannedStep(Stage[planned.action.role.name], planned.action.name, planned.seconds)
