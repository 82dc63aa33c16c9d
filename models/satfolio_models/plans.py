"""Drives the policy without running anything, to see all that it would do if no run found an answer."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from satfolio_models.policy import next_action
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Action, Compute, Run, SearchState


@dataclass(frozen=True)
class Outcomes:
    """How actions turn out on one formula. The policy learns each only by taking the action."""

    features: Callable[[str], tuple[float, Sequence[float] | None]]
    """A step's full cost, and its values or None."""
    transform_times: Mapping[str, float] = field(default_factory=dict)
    """How long each form takes to make from the one before it. One that is not listed takes no time."""
    fail_times: Mapping[str, float] = field(default_factory=dict)
    """When an attempt crashes or gives up, or a transform finds that it does not apply."""


@dataclass(frozen=True)
class Planned:
    action: Action
    start: float
    seconds: float
    kept: float = 0.0
    """The time that the attempt had kept from earlier slices."""


def unfold(portfolio: Portfolio, state: SearchState, outcomes: Outcomes) -> Iterator[Planned]:
    while action := next_action(portfolio, state):
        if isinstance(action, Compute):
            planned = Planned(action, state.elapsed, _compute(action, state, outcomes))
        else:
            kept = state.kept[action.name]
            planned = Planned(action, state.elapsed, _run(action, state, outcomes), kept)
        ends_the_time = planned.seconds >= 0.9999 * state.time_left  # Selectors round.
        state.elapsed += planned.seconds
        state.feature_seconds += planned.seconds * action.is_for_features
        yield planned
        if ends_the_time:
            return


def _compute(action: Compute, state: SearchState, outcomes: Outcomes) -> float:
    cost, values = outcomes.features(action.step)
    seconds = min(cost, action.seconds, state.time_left)
    state.measured[action.step] = values if seconds == cost else None
    return seconds


def _run(action: Run, state: SearchState, outcomes: Outcomes) -> float:
    name = action.name
    fails_at = outcomes.fail_times.get(name, math.inf)
    made_at = (
        math.inf if name in state.eligible or name in outcomes.fail_times else outcomes.transform_times.get(name, 0)
    )
    end = min(action.until, fails_at, made_at)
    if end == fails_at < math.inf:
        state.failed.add(name)
    elif end == made_at < math.inf:
        state.made.add(name)
    seconds = min(end - state.kept[name], state.time_left)
    state.reached[name], state.kept[name] = end, end if state.resumes else 0.0
    return seconds
