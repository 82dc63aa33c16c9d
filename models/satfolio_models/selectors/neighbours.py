"""The default selector: plan a schedule for the training formulas that are most like this one.

It plans again after every slice, since a slice that fails says which neighbours the formula is not like.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.constants import Constants
from satfolio_models.portfolio import Forecast, Portfolio, Similar
from satfolio_models.selectors.schedule import SchedulingProblem, next_slice
from satfolio_models.selectors.similarity import InstanceSimilarity
from satfolio_models.state import Run, SearchState

EARLY = "early/"
"""The arrays of the similarity that does without the late feature steps have this prefix."""
SHORTEST_TIME = 1e-4
"""Times are in cutoffs."""
_SIMILAR_SHOWN = 5
_SIBLING_STEPS = 4


@dataclass(frozen=True)
class NeighbourSelector:
    method: ClassVar[str] = "neighbours"
    needs_all_steps: ClassVar[bool] = False

    similarities: Mapping[str, InstanceSimilarity]
    """By the prefix of their arrays: one over all features, and perhaps one over the early steps' alone."""
    constants: Constants
    cutoff: Array
    times: Array
    """By member and case, in cutoffs; infinite if unsolved. The cases are the training formulas, and then the tail:
    imaginary formulas that only the single best solver solves, at times from short to the cutoff."""
    tail_weights: Array
    """By formula and tail case: the chance that a formula like this one is such a case. The last row is for a
    formula that is like none in training."""
    log_times: Array
    """By member and formula, with estimates for censored runs."""
    satisfiable: Array
    """By formula: 1, 0 or NaN."""

    def arrays(self) -> dict[str, Array]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        for prefix, similarity in self.similarities.items():
            arrays |= {prefix + field.name: getattr(similarity, field.name) for field in fields(similarity)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], constants: Constants) -> Self:
        similarities = {
            prefix: InstanceSimilarity(*(arrays[prefix + field.name] for field in fields(InstanceSimilarity)))
            for prefix in (("", EARLY) if EARLY + "ranks" in arrays else ("",))
        }
        return cls(similarities, constants, *(arrays[field.name] for field in fields(cls)[2:]))

    def importances(self) -> Array:
        return self.similarities[""].relevance

    def forecast(self, values: Array, horizon: float) -> Forecast:
        near, novelty = self._weigh(values)
        cutoff, known = float(self.cutoff[0]), near * np.isfinite(self.satisfiable)
        effort = np.float32(min(horizon / cutoff, 1e3) ** self.constants.sharpness)
        weights = self._case_weights(near, novelty)
        nearest = np.argsort(-near, kind="stable")[:_SIMILAR_SHOWN]
        return Forecast(
            seconds=cutoff * 10 ** (self.log_times @ near),
            satisfiable=float(known @ np.nan_to_num(self.satisfiable) / known.sum()) if known.any() else np.nan,
            chances=(1 - 1 / (1 + effort * self._speeds)) @ weights,
            similar=tuple(Similar(int(row), float(near[row]), cutoff * self.times[:, row]) for row in nearest),
        )

    def propose(self, portfolio: Portfolio, values: Array, state: SearchState) -> Iterator[Run]:
        names, cutoff, constants = portfolio.solver_names, portfolio.cutoff, self.constants
        horizon = min(cutoff, state.timeout)
        left = horizon - state.elapsed
        alive = np.flatnonzero([state.can_run(name) for name in names])
        if left < constants.shortest_plan * horizon or not len(alive):
            return
        reached, kept = (
            np.array([state.in_all(times, name) if name in state.eligible else 0 for name in names], np.float32)
            / cutoff
            for times in (state.reached, state.kept)
        )
        incomplete = np.array([not solver.complete for solver in portfolio.solvers])
        for_incomplete = max(0.0, constants.incomplete_share * horizon - cutoff * kept @ incomplete)
        room = (np.where(incomplete, min(left, for_incomplete), left) / cutoff).astype(np.float32)
        # No member answers before it has loaded the formula, which may be far larger than its neighbours.
        load_times = np.maximum(np.array(portfolio.load_rates, np.float32) * state.words / cutoff, SHORTEST_TIME)
        speeds, weights = self._with_siblings(self._case_weights(*self._weigh(values)))
        speeds = np.minimum(speeds, load_times[:, None] ** -constants.sharpness)
        for work in portfolio.known_work:
            row, units = names.index(work.name), values[portfolio.feature_names.index(work.feature)]
            if units >= 0 and work.name in state.eligible:
                seconds = (
                    sum(state.kept[form] for form in state.eligible[work.name].forms) + units * work.seconds_a_unit
                )
                speeds[row] = max(seconds / cutoff, SHORTEST_TIME) ** -constants.sharpness
        odds = 1 + reached**constants.sharpness @ speeds
        problem = SchedulingProblem(constants, speeds, weights, odds, reached, kept, room)
        if chosen := next_slice(problem.only(alive), left / cutoff, state.resumes):
            yield Run(names[alive[chosen[0]]], chosen[1] * cutoff)

    def _weigh(self, values: Array) -> tuple[Array, float]:
        similarity = next(each for each in self.similarities.values() if len(each.relevance) == len(values))
        return similarity.weigh(values, self.constants)

    def _case_weights(self, near: Array, novelty: float) -> Array:
        uniform = self.constants.uniform_share
        weights = (1 - novelty) * ((1 - uniform) * near + uniform / len(near))
        return np.concatenate([weights, np.append(weights, novelty) @ self.tail_weights], dtype=np.float32)

    def _with_siblings(self, weights: Array) -> tuple[Array, Array]:
        """The speeds and weights of the cases, and of harder siblings of the nearest formulas.

        On a sibling, all members are slower by the same factor. Without siblings, a formula that outlasts its
        neighbours would look like the tail, and lose the member that suits its kind.
        """
        constants, steps = self.constants, np.arange(1, 1 + _SIBLING_STEPS)
        nearest = np.argsort(-weights[: len(self.satisfiable)], kind="stable")[: constants.siblings]
        speeds = self._speeds[:, nearest, None] * constants.sibling_ratio ** (-constants.sharpness * steps)
        added = np.outer(weights[nearest], constants.sibling_share**steps).ravel()
        return (
            np.hstack([self._speeds, speeds.reshape(len(speeds), -1)], dtype=np.float32),
            np.concatenate([weights, added], dtype=np.float32) / (1 + float(added.sum())),
        )

    @cached_property
    def _speeds(self) -> Array:
        return np.asarray(np.maximum(self.times, SHORTEST_TIME) ** -self.constants.sharpness, np.float32)
