"""The default selector: plan a schedule for the training formulas that are most like this one.

It plans again after every slice, since a slice that fails says which neighbours the formula is not like.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.portfolio import Forecast, Portfolio, Similar
from satfolio_models.selectors.schedule import SHARPNESS, SchedulingProblem, next_slice
from satfolio_models.selectors.similarity import InstanceSimilarity
from satfolio_models.state import Run, SearchState

_EVERYONE_SHARE = 0.1
_INCOMPLETE_SHARE = 0.8
_SHORTEST_PLAN = 0.005
_SIMILAR_SHOWN = 5
SHORTEST_TIME = 1e-4
"""Times are in cutoffs."""


@dataclass(frozen=True)
class NeighbourSelector:
    method: ClassVar[str] = "neighbours"
    needs_all_steps: ClassVar[bool] = False

    similarity: InstanceSimilarity
    cutoff: Array
    times: Array
    """By solver and case, in cutoffs; infinite if unsolved. The cases are the training formulas, and then
    stand-ins for formulas that only the single best solver solves, at times from short to the cutoff."""
    stand_ins: Array
    """By formula and stand-in: the weight of its harder siblings, or its own if nobody solved it.
    The last row is for strangers."""
    log_times: Array
    """By solver and formula, with estimates for stopped runs."""
    satisfiable: Array
    """By formula: 1, 0 or NaN."""

    def arrays(self) -> dict[str, Array]:
        parts = ((part, field.name) for part in (self.similarity, self) for field in fields(part))
        return {name: getattr(part, name) for part, name in parts if name != "similarity"}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        similarity = InstanceSimilarity(*(arrays[field.name] for field in fields(InstanceSimilarity)))
        return cls(similarity, *(arrays[field.name] for field in fields(cls)[1:]))

    def importances(self) -> Array:
        return self.similarity.relevance

    def forecast(self, values: Array, horizon: float) -> Forecast:
        near, strangeness = self.similarity.weigh(values)
        cutoff, known = float(self.cutoff[0]), near * np.isfinite(self.satisfiable)
        effort = np.float32(min(horizon / cutoff, 1e3) ** SHARPNESS)
        weights = self._case_weights(near, strangeness)
        nearest = np.argsort(-near, kind="stable")[:_SIMILAR_SHOWN]
        return Forecast(
            seconds=cutoff * 10 ** (self.log_times @ near),
            satisfiable=float(known @ np.nan_to_num(self.satisfiable) / known.sum()) if known.any() else np.nan,
            chances=(1 - 1 / (1 + effort * self._speeds)) @ weights,
            similar=tuple(Similar(int(row), float(near[row]), cutoff * self.times[:, row]) for row in nearest),
        )

    def propose(self, portfolio: Portfolio, values: Array, state: SearchState) -> Iterator[Run]:
        names, cutoff = portfolio.solver_names, portfolio.cutoff
        horizon = min(cutoff, state.timeout)
        left = horizon - state.elapsed
        alive = np.flatnonzero([state.can_run(name) for name in names])
        if left < _SHORTEST_PLAN * horizon or not len(alive):
            return
        reached, kept = (
            np.array([[times.get(n, 0) for n in names] for times in (state.reached, state.kept)], np.float32) / cutoff
        )
        incomplete = np.array([not state.eligible.get(name) for name in names])
        room = np.where(incomplete, max(0.0, min(left, _INCOMPLETE_SHARE * horizon - cutoff * kept @ incomplete)), left)
        weights, odds = self._case_weights(*self.similarity.weigh(values)), 1 + reached**SHARPNESS @ self._speeds
        problem = SchedulingProblem(self._speeds, weights, odds, reached, kept, (room / cutoff).astype(np.float32))
        if chosen := next_slice(problem.only(alive), left / cutoff, state.resumes):
            yield Run(names[alive[chosen[0]]], chosen[1] * cutoff)

    def _case_weights(self, near: Array, strangeness: float) -> Array:
        weights = (1 - strangeness) * ((1 - _EVERYONE_SHARE) * near + _EVERYONE_SHARE / len(near))
        return np.concatenate([weights, np.append(weights, strangeness) @ self.stand_ins], dtype=np.float32)

    @cached_property
    def _speeds(self) -> Array:
        return np.asarray(np.maximum(self.times, SHORTEST_TIME) ** -SHARPNESS, np.float32)
