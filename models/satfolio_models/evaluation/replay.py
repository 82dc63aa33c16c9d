"""Drives the policy with one instance's recorded runs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from satfolio_models.plans import Outcomes, Planned, unfold
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Compute, Role, SearchState
from satfolio_models.tables.scenario import Scenario, StepStatus


@dataclass(frozen=True)
class Replayed:
    seconds: float
    """Infinite if unsolved."""
    picked: str
    """The attempt that the selector gave the most time before the answer, or '' if it was never asked."""
    past_cap: dict[str, float]
    """The attempts that ran past the cap of their recorded runs, and how far they ran. They count as failing.

    A run that was never made has a cap of 0. If its transform was never made either, the member is listed for both.
    """
    earliest: float
    """The time if each of those had answered right after its cap. The true time lies between this and `latest`."""
    lacks_features: bool = False
    """Whether it needed a feature step that was never computed, or was stopped sooner than the policy would stop it."""

    @property
    def latest(self) -> float:
        """With other features the plan might have been any other, so then there is no bound."""
        return math.inf if self.lacks_features else self.seconds

    @property
    def is_uncertain(self) -> bool:
        return bool(self.past_cap) or self.lacks_features


class Replay:
    def __init__(self, portfolio: Portfolio, scenario: Scenario) -> None:
        self._portfolio = portfolio
        self._scenario = scenario
        self._steps = {step.name: (column, scenario.columns_of([step])) for column, step in enumerate(scenario.steps)}
        self._attempts = [*scenario.solver_names, *scenario.forms]
        # A member's recorded time includes its transforms. These tables have each attempt's own time.
        status, cost, before = scenario.transform_status, scenario.transform_cost, scenario.transform_seconds
        failed = np.isin(status, (StepStatus.MEMOUT, StepStatus.CRASH, StepStatus.OTHER))
        is_capped = status == StepStatus.TIMEOUT

        def own(members: Any, is_chosen: Any) -> Any:
            return np.hstack([np.maximum(members - before, 0), np.where(is_chosen, cost, np.inf)])

        self._solve_time = own(scenario.solve_time, status == StepStatus.PRESOLVED)
        self._fail_time = own(scenario.fail_time, failed)
        self._known_until = own(np.where(scenario.solved, np.inf, scenario.unsolved_within), is_capped)
        self._transform_time = np.where(is_capped, np.inf, cost)

    def plan(self, row: int, sees_failures: bool = True) -> Iterator[Planned]:
        scenario = self._scenario

        def features(step: str) -> tuple[float, Sequence[float] | None]:
            column, columns = self._steps[step]
            values = scenario.values[row, columns] if scenario.gives_values[row, column] else None
            return float(scenario.step_cost[row, column]), values

        fail_times = zip(self._attempts, self._fail_time[row].tolist(), strict=True)
        outcomes = Outcomes(
            features,
            dict(zip(scenario.forms, self._transform_time[row].tolist(), strict=True)),
            {name: seconds for name, seconds in fail_times if seconds < math.inf},
        )
        members = {solver.name: solver for solver in scenario.solvers}
        state = SearchState(members, scenario.cutoff, scenario.resumes, words=int(scenario.words[row]))
        return unfold(self._portfolio, state, outcomes if sees_failures else replace(outcomes, fail_times={}))

    def decisions(self, row: int) -> list[dict[str, Any]]:
        """The whole plan, which owes nothing to the solvers' runs. An attempt's seconds count from its start."""
        return [
            {"feature": action.step, "seconds": action.seconds}
            if isinstance(action, Compute)
            else {"solver": action.name, "seconds": action.until if math.isfinite(action.until) else None}
            for action in (planned.action for planned in self.plan(row, sees_failures=False))
        ]

    def outcome(self, row: int) -> Replayed:
        solved_at, earliest, lacks_features = math.inf, math.inf, False
        given: dict[str, float] = defaultdict(float)
        past_cap: dict[str, float] = {}
        for planned in self.plan(row):
            action, started = planned.action, planned.start - planned.kept
            if isinstance(action, Compute):
                cell = row, self._steps[action.step][0]
                finishes = planned.seconds == self._scenario.step_cost[cell]
                if finishes and self._scenario.step_status[cell] == StepStatus.PRESOLVED:
                    solved_at = planned.start + planned.seconds
                    break
                if self._was_cut_short(cell, action.seconds):
                    earliest, lacks_features = min(earliest, planned.start), True
            elif action.name in self._attempts:
                cell, end = (row, self._attempts.index(action.name)), planned.kept + planned.seconds
                if action.role is Role.SOLVE:
                    given[action.name] += planned.seconds
                if self._solve_time[cell] <= end * (1 + 1e-9):
                    solved_at = float(started + self._solve_time[cell])
                    break
                if end > 1.01 * self._known_until[cell]:
                    past_cap[action.name] = end
                    earliest = min(earliest, float(started + self._known_until[cell]))
                    lacks_features |= action.is_for_features
        picked = max(given, key=given.__getitem__, default="")
        return Replayed(solved_at, picked, past_cap, min(earliest, solved_at), lacks_features)

    def _was_cut_short(self, cell: tuple[int, int], allowed: float) -> bool:
        scenario = self._scenario
        is_unfinished = scenario.step_status[cell] in (StepStatus.UNKNOWN, StepStatus.TIMEOUT)
        return bool(scenario.resumes and is_unfinished and scenario.step_cost[cell] < allowed)
