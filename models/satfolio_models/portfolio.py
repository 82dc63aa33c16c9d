"""A trained portfolio: what a bundle holds and the policy consults."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np

from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.state import Run, SearchState


@dataclass(frozen=True)
class Similar:
    """A training formula, by its row in the scenario."""

    row: int
    weight: float
    times: Array
    """Seconds by solver; infinite if unsolved."""


@dataclass(frozen=True)
class Forecast:
    seconds: Array
    """The predicted time of each of the portfolio's solvers."""
    satisfiable: float
    """The probability that the formula is, or NaN if training knew no answers."""
    chances: Array | None = None
    """Of each solver finishing within the horizon, if the method can tell."""
    similar: tuple[Similar, ...] = ()


class Selector(Protocol):
    """The learned part of a method. It is made of plain arrays, and needs only numpy."""

    method: ClassVar[str]
    needs_all_steps: ClassVar[bool]
    """If so, a feature step that fails hands the formula to the backup solver."""

    def arrays(self) -> dict[str, Array]: ...

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self: ...

    def forecast(self, values: Array, horizon: float) -> Forecast: ...

    def importances(self) -> Array:
        """How much each feature matters, on any scale."""

    def propose(self, portfolio: "Portfolio", values: Array, state: SearchState) -> Iterator[Run]:
        """Runs in the order that they should be made. The policy takes the first that is still to do."""


@dataclass(frozen=True)
class Portfolio:
    cutoff: float
    """Of the training runs. The selector knows nothing of longer ones."""
    solvers: tuple[SolverFacts, ...]
    presolvers: tuple[Run, ...]
    steps: tuple[FeatureStep, ...]
    feature_seconds: float
    """For all steps together."""
    backups: tuple[str, ...]
    """The backup solver, and then those that stand in for it."""
    selector: Selector

    @cached_property
    def solver_names(self) -> list[str]:
        return [solver.name for solver in self.solvers]

    def feature_vector(self, measured: Mapping[str, Sequence[float] | None]) -> Array | None:
        """The selector's input, with NaN for what is missing, or None if it has too little to go on."""
        parts = [measured.get(step.name) for step in self.steps]
        if self.selector.needs_all_steps and any(part is None for part in parts):
            return None
        filled = (np.full(len(s.features), np.nan) if p is None else p for s, p in zip(self.steps, parts, strict=True))
        return np.concatenate([np.zeros(0), *filled])
