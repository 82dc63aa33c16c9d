"""Cross-validates a whole method, choices and all, against the single best solver and the oracle."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.evaluation.bootstrap import paired_interval
from satfolio_models.evaluation.replay import Replay, Replayed
from satfolio_models.methods import METHODS
from satfolio_models.portfolio import Portfolio
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import observe

Prepare = Callable[[Scenario], Scenario]
"""Turns a training fold into what the trainer gets."""

_NEGLIGIBLE_SECONDS = 0.01
"""One tick of the CPU clock. A smaller difference between mean times is noise, and nothing may be divided by it."""
_SHORTEST_SECONDS = 0.001
"""In ratios, a shorter time counts as this."""
TOO_FEW_FORMULAS = "Do not rely on this bundle yet: there are too few formulas to tell how good it is."


@dataclass
class Evaluation:
    """Each instance's entries come from a portfolio that did not see its fold."""

    scenario: Scenario
    method: str
    single_best: Array
    """Times of the solver with the best PAR10 on the other folds."""
    single_best_earliest: Array
    """The same, if each of its capped runs had answered right after the cap."""
    predicted: Array
    satisfiable: Array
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
            "closed_gap": (par10["single_best"] - par10["portfolio"]) / gap if gap > _NEGLIGIBLE_SECONDS else None,
            "speed_up": self._speed_up(),
            "uncertain": sum(outcome.is_uncertain for outcome in self.outcomes.values()),
            "single_best_capped": int((self.single_best_earliest < self.single_best).sum()),
            "picks": dict(self.picks.most_common()),
            "warnings": self._warnings(par10["portfolio"]),
        }

    def advice(self) -> str:
        """One sentence on whether to use the bundle. Like a comparison, it claims nothing that a cap could reverse."""
        scenario, outcomes = self.scenario, [self.outcomes[row] for row in range(len(self.scenario))]
        earliest, latest = np.minimum([(o.earliest, o.latest) for o in outcomes], 2 * scenario.cutoff).T
        alone_earliest, alone_latest = np.minimum([self.single_best_earliest, self.single_best], 2 * scenario.cutoff)
        best = scenario.solver_names[_single_best(scenario)]
        if alone_latest.mean() < _NEGLIGIBLE_SECONDS:
            return f"You do not need this bundle: {best} alone solves these formulas in milliseconds."
        worst_case, best_case = paired_interval(latest - alone_earliest), paired_interval(earliest - alone_latest)
        if not (worst_case and best_case):
            return TOO_FEW_FORMULAS
        if worst_case[1] < 0:
            return f"Use this bundle for formulas like these: it is clearly faster than the best solver alone, {best}."
        if best_case[0] > _NEGLIGIBLE_SECONDS:
            return f"Do not use this bundle: on formulas like these, `--solver {best}` is clearly faster."
        return (
            "Use this bundle only if `satfolio bundle compare` finds it faster than the one that you have: "
            f"it is not clearly faster than {best} alone."
        )

    def _speed_up(self) -> float | None:
        """The geometric mean over the instances that either solves. An unsolved one counts twice the cutoff."""
        times = np.array([self.single_best, self.times["portfolio"]])
        alone, own = times[:, np.isfinite(times).any(0)].clip(_SHORTEST_SECONDS, 2 * self.scenario.cutoff)
        return float(np.exp(np.log(alone / own).mean())) if len(own) else None

    def _warnings(self, par10: float) -> list[str]:
        scenario, warnings = self.scenario, []
        alone = scenario.penalised(scenario.solve_time).mean(0)
        if par10 > alone.min() + _NEGLIGIBLE_SECONDS:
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
    evaluation = Evaluation(
        scenario, method, np.zeros(len(scenario)), np.zeros(len(scenario)), unknown, unknown[:, 0].copy()
    )
    for fold in progress(folds):
        training, rows = scenario.rows(scenario.folds != fold), np.flatnonzero(scenario.folds == fold)
        best = _single_best(training)
        evaluation.single_best[rows] = scenario.solve_time[rows, best]
        is_capped = ~scenario.solved[rows, best] & (scenario.unsolved_within[rows, best] < scenario.cutoff)
        evaluation.single_best_earliest[rows] = np.where(
            is_capped, scenario.unsolved_within[rows, best], evaluation.single_best[rows]
        )
        _test_fold(evaluation, METHODS[method].load_trainer()(prepare(training) if prepare else training, seed), rows)
    return evaluation


def _single_best(scenario: Scenario) -> int:
    return int(scenario.penalised(scenario.solve_time).mean(0).argmin())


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
