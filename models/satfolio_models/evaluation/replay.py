"""Drives the policy with one instance's recorded runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from satfolio_models.plans import Planned, unfold
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Compute, Role, SearchState
from satfolio_models.tables.scenario import Scenario, StepStatus


@dataclass(frozen=True)
class Replayed:
    seconds: float
    """Infinite if unsolved."""
    picked: str
    """The solver that the selector gave the most time before the answer, or '' if it was never asked."""
    is_uncertain: bool
    """Whether a solver ran past the cap of its recorded run, so that the true time may be lower."""


class Replay:
    def __init__(self, portfolio: Portfolio, scenario: Scenario) -> None:
        self._portfolio = portfolio
        self._scenario = scenario
        self._steps = {step.name: (column, scenario.columns_of([step])) for column, step in enumerate(scenario.steps)}
        self._solve_time, self._fail_time = scenario.solve_time, scenario.fail_time
        self._unsolved_within = scenario.unsolved_within

    def plan(self, row: int, sees_failures: bool) -> Iterator[Planned]:
        scenario = self._scenario

        def look_up(step: str) -> tuple[float, Sequence[float] | None]:
            column, features = self._steps[step]
            values = scenario.values[row, features] if scenario.gives_values[row, column] else None
            return float(scenario.step_cost[row, column]), values

        state = SearchState({s.name: s.complete for s in scenario.solvers}, scenario.cutoff, scenario.resumes)
        failures = dict(zip(scenario.solver_names, self._fail_time[row].tolist(), strict=True))
        return unfold(self._portfolio, state, look_up, failures if sees_failures else None)

    def decisions(self, row: int) -> list[dict[str, Any]]:
        """The whole plan, which owes nothing to the instance's runs. A solver's seconds count from its start."""
        return [
            {"feature": action.step, "seconds": action.seconds}
            if isinstance(action, Compute)
            else {"solver": action.solver, "seconds": action.until if math.isfinite(action.until) else None}
            for action in (planned.action for planned in self.plan(row, sees_failures=False))
        ]

    def outcome(self, row: int) -> Replayed:
        scenario, solved_at, is_uncertain = self._scenario, math.inf, False
        kept: dict[str, float] = defaultdict(float)
        given: dict[str, float] = defaultdict(float)
        for planned in self.plan(row, sees_failures=True):
            action = planned.action
            if isinstance(action, Compute):
                column = self._steps[action.step][0]
                finishes = planned.seconds == scenario.step_cost[row, column]
                if finishes and scenario.step_status[row, column] == StepStatus.PRESOLVED:
                    solved_at = planned.start + planned.seconds
                    break
                continue
            cell, before = (row, scenario.solver_names.index(action.solver)), kept[action.solver]
            if action.role is Role.SOLVE:
                given[action.solver] += planned.seconds
            if self._solve_time[cell] <= before + planned.seconds:
                solved_at = planned.start + self._solve_time[cell] - before
                break
            if math.isinf(self._solve_time[cell]):
                is_uncertain |= before + planned.seconds > 1.01 * self._unsolved_within[cell]
            kept[action.solver] += planned.seconds * scenario.resumes
        return Replayed(float(solved_at), max(given, key=given.__getitem__, default=""), bool(is_uncertain))
