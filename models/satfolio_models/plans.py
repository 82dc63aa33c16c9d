"""Drives the policy without running anything, to see all that it would do if no run found an answer."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Action, Compute, SearchState

FeatureLookup = Callable[[str], tuple[float, Sequence[float] | None]]
"""A step's full cost, and its values or None."""


@dataclass(frozen=True)
class Planned:
    action: Action
    start: float
    seconds: float


def unfold(
    portfolio: Portfolio, state: SearchState, look_up: FeatureLookup, fail_times: Mapping[str, float] | None = None
) -> Iterator[Planned]:
    """The policy sees a step's values only after paying for them, and a failure only after running into it."""
    while action := next_action(portfolio, state):
        start = state.elapsed
        if isinstance(action, Compute):
            cost, values = look_up(action.step)
            seconds = min(cost, action.seconds, state.time_left)
            state.measured[action.step] = values if seconds == cost else None
            state.feature_seconds += seconds
        else:
            fail_time = (fail_times or {}).get(action.solver, math.inf)
            seconds = min(min(action.until, fail_time) - state.kept[action.solver], state.time_left)
            if fail_time <= action.until:
                state.failed.add(action.solver)
            state.reached[action.solver] = action.until
            state.kept[action.solver] = action.until if state.resumes else 0.0
        ends_the_time = seconds >= 0.9999 * state.time_left  # Selectors round.
        state.elapsed += seconds
        yield Planned(action, start, seconds)
        if ends_the_time:
            return
