"""Cross-validates a whole method, choices and all, against the single best solver and the oracle."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.evaluation.replay import Replay, Replayed
from satfolio_models.methods import METHODS
from satfolio_models.portfolio import Portfolio
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import observe

Prepare = Callable[[Scenario], Scenario]
"""Turns a training fold into what the trainer gets."""


@dataclass
class Evaluation:
    """Each instance's entries come from a portfolio that did not see its fold."""

    scenario: Scenario
    method: str
    single_best: Array
    """Times of the solver with the best PAR10 on the other folds."""
    predicted: Array
    satisfiable: Array
    single_best_capped: int = 0
    """How many of its runs were stopped early, or never made."""
    outcomes: dict[int, Replayed] = field(default_factory=dict)
    replays: dict[int, Replay] = field(default_factory=dict)
    importances: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def times(self) -> dict[str, Array]:
        own = np.array([self.outcomes[row].seconds for row in range(len(self.scenario))])
        return {"portfolio": own, "single_best": self.single_best, "oracle": self.scenario.solve_time.min(1)}

    @property
    def decisions(self) -> dict[str, list[dict[str, Any]]]:
        return {self.scenario.instances[row]: replay.decisions(row) for row, replay in self.replays.items()}

    @property
    def picks(self) -> Counter[str]:
        return Counter(outcome.picked for outcome in self.outcomes.values() if outcome.picked)

    def summary(self) -> dict[str, Any]:
        scenario, times = self.scenario, self.times
        par10 = {name: float(scenario.penalised(seconds).mean()) for name, seconds in times.items()}
        gap = par10["single_best"] - par10["oracle"]
        return {
            "scenario": scenario.name,
            "method": self.method,
            "instances": len(scenario),
            "cutoff": scenario.cutoff,
            "solved": {name: int(np.isfinite(seconds).sum()) for name, seconds in times.items()},
            "par10": par10,
            "par2": {name: float(np.minimum(seconds, 2 * scenario.cutoff).mean()) for name, seconds in times.items()},
            "closed_gap": (par10["single_best"] - par10["portfolio"]) / gap if gap > 0 else None,
            "uncertain": sum(outcome.is_uncertain for outcome in self.outcomes.values()),
            "single_best_capped": self.single_best_capped,
            "picks": dict(self.picks.most_common()),
            "warnings": self._warnings(par10["portfolio"]),
        }

    def _warnings(self, par10: float) -> list[str]:
        scenario, warnings = self.scenario, []
        alone = scenario.penalised(scenario.solve_time).mean(0)
        if par10 > alone.min():
            best = scenario.solver_names[int(alone.argmin())]
            warnings.append(f"The portfolio loses to {best} alone: PAR10 {par10:.4g} s against {alone.min():.4g} s.")
        if len(self.picks) == 1:
            warnings.append(f"The portfolio always picks {next(iter(self.picks))}: its features decide nothing.")
        return warnings


def cross_validate(
    scenario: Scenario,
    method: str,
    seed: int = 0,
    progress: Callable[[list[int]], Iterable[int]] = iter,
    prepare: Prepare | None = None,
) -> Evaluation:
    folds = np.unique(scenario.folds).tolist()
    if len(folds) < 2:
        raise DataError("cross-validation needs at least two folds")
    unknown = np.full(scenario.runtime.shape, np.nan)
    evaluation = Evaluation(scenario, method, np.zeros(len(scenario)), unknown, unknown[:, 0].copy())
    for fold in progress(folds):
        training, rows = scenario.rows(scenario.folds != fold), np.flatnonzero(scenario.folds == fold)
        best = training.penalised(training.solve_time).mean(0).argmin()
        evaluation.single_best[rows] = scenario.solve_time[rows, best]
        is_capped = ~scenario.solved[rows, best] & (scenario.unsolved_within[rows, best] < scenario.cutoff)
        evaluation.single_best_capped += int(is_capped.sum())
        _test_fold(evaluation, METHODS[method].load_trainer()(prepare(training) if prepare else training, seed), rows)
    return evaluation


def _test_fold(evaluation: Evaluation, portfolio: Portfolio, rows: Array) -> None:
    scenario, selector = evaluation.scenario, portfolio.selector
    replay = Replay(portfolio, scenario)
    observed = observe(scenario, portfolio.steps, portfolio.feature_seconds, selector.needs_all_steps)
    columns = [scenario.solver_names.index(name) for name in portfolio.solver_names]
    for row in rows.tolist():
        evaluation.outcomes[row] = replay.outcome(row)
        evaluation.replays[row] = replay
        if observed.complete[row]:
            forecast = selector.forecast(observed.values[row], scenario.cutoff)
            evaluation.predicted[row, columns], evaluation.satisfiable[row] = forecast.seconds, forecast.satisfiable
    names, importances = (name for step in portfolio.steps for name in step.features), selector.importances()
    for name, importance in zip(names, importances / max(importances.sum(), 1e-12), strict=True):
        evaluation.importances[name] += importance * len(rows) / len(scenario)
