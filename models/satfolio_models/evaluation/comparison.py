"""Replays two bundles on the same recorded runs, and says how sure the difference between them is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.bundle import Bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.replay import Replay
from satfolio_models.tables.scenario import Scenario

CONFIDENCE = 0.95
_FEWEST_FOR_INTERVAL = 10
_RESAMPLES = 4000
_MANY_UNCERTAIN = 0.2


@dataclass(frozen=True)
class Entrant:
    name: str
    bundle: Bundle


def compare(first: Entrant, second: Entrant, scenario: Scenario) -> dict[str, Any]:
    """The difference is the second's PAR-2 less the first's, so it is negative if the second is faster."""
    for entrant in (first, second):
        _check_replayable(entrant, scenario)
    (a, a_times), (b, b_times) = _replay(first, scenario), _replay(second, scenario)
    interval = paired_interval(b_times - a_times)
    return {
        "scenario": scenario.name,
        "instances": len(scenario),
        "cutoff": scenario.cutoff,
        "a": a,
        "b": b,
        "difference": b["par2"] - a["par2"],
        "confidence": CONFIDENCE,
        "interval": interval,
        "faster": None if not interval or interval[0] <= 0 <= interval[1] else "a" if interval[0] > 0 else "b",
        "warnings": [*_warnings(first, a, scenario), *_warnings(second, b, scenario)],
    }


def paired_interval(differences: Array) -> tuple[float, float] | None:
    """For their mean, by the percentile bootstrap: timeouts make them far from normal. None if there are too few."""
    if len(differences) < _FEWEST_FOR_INTERVAL:
        return None
    random = np.random.default_rng(0)
    means = [random.choice(differences, len(differences)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def seen_in_training(bundle: Bundle, scenario: Scenario) -> int:
    """Counts formulas by their digests where both sides have one, and else by their names."""
    names = bundle.trained_on.get("formulas", [])
    digests = bundle.trained_on.get("digests") or [""] * len(names)
    all_names, all_digests = set(names), set(digests)
    only_named = {name for name, digest in zip(names, digests, strict=False) if not digest}
    return sum(
        digest in all_digests or name in only_named if digest else name in all_names
        for name, digest in zip(scenario.instances, scenario.digests, strict=True)
    )


def _check_replayable(entrant: Entrant, scenario: Scenario) -> None:
    portfolio, features = entrant.bundle.portfolio, {step.name: step.features for step in scenario.steps}
    lacking = {
        "solvers": [name for name in portfolio.solver_names if name not in scenario.solver_names],
        "groups": [step.name for step in portfolio.steps if features.get(step.name) != step.features],
    }
    if options := " ".join(f"--{option} {','.join(names)}" for option, names in lacking.items() if names):
        raise DataError(
            f"{entrant.name} needs solvers or features that {scenario.name} has no runs of; "
            f"add them with `satfolio collect {options}`"
        )


def _replay(entrant: Entrant, scenario: Scenario) -> tuple[dict[str, Any], Array]:
    outcomes = list(map(Replay(entrant.bundle.portfolio, scenario).outcome, range(len(scenario))))
    seconds = np.array([outcome.seconds for outcome in outcomes])
    penalised = np.minimum(seconds, 2 * scenario.cutoff)
    return {
        "name": entrant.name,
        "digest": entrant.bundle.digest,
        "solved": int(np.isfinite(seconds).sum()),
        "par2": float(penalised.mean()),
        "uncertain": sum(outcome.is_uncertain for outcome in outcomes),
        "trained_on": seen_in_training(entrant.bundle, scenario),
    }, penalised


def _warnings(entrant: Entrant, result: dict[str, Any], scenario: Scenario) -> Iterator[str]:
    name, portfolio = entrant.name, entrant.bundle.portfolio
    if result["trained_on"]:
        yield f"{name} was trained on {result['trained_on']} of these {len(scenario)} formulas, which flatters it."
    if result["uncertain"] > _MANY_UNCERTAIN * len(scenario):
        yield f"{name} often ran past a cap, and may be better than it looks. `collect` without caps settles that."
    if portfolio.cutoff != scenario.cutoff:
        yield (
            f"{name} was trained with a cutoff of {portfolio.cutoff:g} s, "
            f"and is replayed as for requests with a timeout of {scenario.cutoff:g} s."
        )
    measured = {solver.name: solver.version for solver in scenario.solvers}
    for solver in portfolio.solvers:
        if solver.version and measured[solver.name] not in ("", solver.version):
            yield f"{name} was trained on {solver.name} {solver.version}, but the runs are of {measured[solver.name]}."
