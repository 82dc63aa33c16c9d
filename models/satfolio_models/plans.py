"""Drives the policy without running anything, to see all that it would do if no run found an answer."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.situation import Action, Compute, Situation

FeatureLookup = Callable[[str], tuple[float, Sequence[float] | None]]
"""A step's full cost, and its values or None."""


@dataclass(frozen=True)
class Planned:
    action: Action
    start: float
    seconds: float


def unfold(
    portfolio: Portfolio, situation: Situation, look_up: FeatureLookup, fail_times: Mapping[str, float] | None = None
) -> Iterator[Planned]:
    """The policy sees a step's values only after paying for them, and a failure only after running into it."""
    while action := next_action(portfolio, situation):
        start = situation.elapsed
        if isinstance(action, Compute):
            cost, values = look_up(action.step)
            seconds = min(cost, action.seconds, situation.time_left)
            situation.measured[action.step] = values if seconds == cost else None
            situation.feature_seconds += seconds
        else:
            fail_time = (fail_times or {}).get(action.solver, math.inf)
            seconds = min(min(action.until, fail_time) - situation.kept[action.solver], situation.time_left)
            if fail_time <= action.until:
                situation.failed.add(action.solver)
            situation.reached[action.solver] = action.until
            situation.kept[action.solver] = action.until if situation.resumes else 0.0
        ends_the_time = seconds >= 0.9999 * situation.time_left  # Selectors round.
        situation.elapsed += seconds
        yield Planned(action, start, seconds)
        if ends_the_time:
            return
