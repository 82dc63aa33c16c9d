"""Computes a formula's features, and asks the policy what it would do with them."""

import math
from collections.abc import Sequence
from dataclasses import replace

from satfolio_client.results import Explanation, Neighbour, PlannedStep, Prediction, Stage
from satfolio_models.bundle import Bundle
from satfolio_models.plans import Planned, unfold
from satfolio_models.portfolio import Similar
from satfolio_models.state import Compute, SearchState
from satfolio_server.engine.parsing import Parsed
from satfolio_server.engine.search import measure
from satfolio_server.engine.trace import Trace
from satfolio_server.runtime.cores import CoreLease
from satfolio_server.runtime.runtime import Runtime

_CUTOFFS_SHOWN = 4
"""A plan without a timeout never ends, so it is shown only this far."""


async def explain(
    runtime: Runtime, bundle: Bundle, parsed: Parsed, state: SearchState, warnings: tuple[str, ...], lease: CoreLease
) -> Explanation:
    portfolio, trace = bundle.portfolio, Trace()
    steps: dict[str, tuple[float, Sequence[float] | None]] = {}
    for step in portfolio.steps:
        seconds = portfolio.feature_seconds - sum(cost for cost, _ in steps.values())
        measured = await measure(runtime, parsed, step.name, seconds, trace, lease) if seconds > 0 else None
        steps[step.name] = (trace.steps[-1].seconds, measured.values if measured else None)
    state.load_seconds = parsed.load_seconds
    if math.isinf(state.timeout):
        state = replace(state, timeout=_CUTOFFS_SHOWN * portfolio.cutoff)
    plan = tuple(map(_planned_step, unfold(portfolio, state, steps.__getitem__)))
    features = {
        name: value
        for step in portfolio.steps
        for name, value in zip(step.features, steps[step.name][1] or (), strict=False)
    }
    explanation = Explanation(bundle.digest, features, (), plan, warnings + parsed.shape.warnings)
    values = portfolio.feature_vector({name: found for name, (_, found) in steps.items()})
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
    return PlannedStep(Stage[planned.action.role.name], planned.action.solver, planned.seconds)
