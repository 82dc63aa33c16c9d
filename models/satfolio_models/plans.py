"""Drives the policy without running anything, to see all that it would do if no run ended by itself."""

from collections.abc import Callable, Iterator, Sequence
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


def unfold(portfolio: Portfolio, situation: Situation, look_up: FeatureLookup) -> Iterator[Planned]:
    """It never sees a runtime, and it sees a step's values only after paying for them."""
    while action := next_action(portfolio, situation):
        start = situation.elapsed
        if isinstance(action, Compute):
            cost, values = look_up(action.step)
            seconds = min(cost, action.seconds, situation.time_left)
            situation.measured[action.step] = values if seconds == cost else None
            situation.feature_seconds += seconds
        else:
            seconds = min(action.until - situation.kept[action.solver], situation.time_left)
            situation.reached[action.solver] = action.until
            situation.kept[action.solver] = action.until if situation.resumes else 0.0
        ends_the_time = seconds == situation.time_left
        situation.elapsed += seconds
        yield Planned(action, start, seconds)
        if ends_the_time:
            return
