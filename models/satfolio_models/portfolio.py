"""A trained portfolio: what a bundle holds and the policy consults."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Protocol, Self

import numpy as np

from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.constants import Constants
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
    def from_arrays(cls, arrays: Mapping[str, Array], constants: Constants) -> Self: ...

    def forecast(self, values: Array, horizon: float) -> Forecast: ...

    def importances(self) -> Array:
        """How much each feature matters, on any scale."""

    def propose(self, portfolio: "Portfolio", values: Array, state: SearchState) -> Iterator[Run]:
        """Runs in the order that they should be made. The policy takes the first that is still to do."""


@dataclass(frozen=True)
class Presolver:
    """A run before any feature. It lasts `seconds`, and `loads` times what the member needs to load the formula."""

    name: str
    seconds: float
    loads: float = 0.0


@dataclass(frozen=True)
class LateSteps:
    """The last `count` feature steps are computed only once the search has taken long enough to afford them."""

    count: int = 0
    seconds: float = 0.0
    seconds_a_word: float = 0.0


@dataclass(frozen=True)
class KnownWork:
    """A feature counts this member's work, so its solver's time is that times `seconds_a_unit`."""

    name: str
    feature: str
    seconds_a_unit: float


@dataclass(frozen=True)
class Portfolio:
    cutoff: float
    """Of the training runs. The selector knows nothing of longer ones."""
    solvers: tuple[SolverFacts, ...]
    presolvers: tuple[Presolver, ...]
    steps: tuple[FeatureStep, ...]
    feature_seconds: float
    """For all steps together."""
    backups: tuple[str, ...]
    """The backup solver, and then those that take over if it fails."""
    selector: Selector
    load_rates: tuple[float, ...]
    """By member: the seconds that its solver took to load a formula in training, for each word of the formula."""
    known_work: tuple[KnownWork, ...] = ()
    late_steps: LateSteps = field(default_factory=LateSteps)
    constants: Constants = field(default_factory=Constants)

    @cached_property
    def solver_names(self) -> list[str]:
        return [solver.name for solver in self.solvers]

    @cached_property
    def feature_names(self) -> list[str]:
        return [feature for step in self.steps for feature in step.features]

    @cached_property
    def early_steps(self) -> tuple[FeatureStep, ...]:
        return self.steps[: len(self.steps) - self.late_steps.count]

    def late_steps_due(self, words: int) -> float:
        return self.late_steps.seconds + self.late_steps.seconds_a_word * words

    def load_seconds(self, member: str, words: int) -> float:
        return self.load_rates[self.solver_names.index(member)] * words if member in self.solver_names else 0.0

    def feature_vector(self, measured: Mapping[str, Sequence[float] | None]) -> Array | None:
        """The selector's input, with NaN for what is missing, or None if it has too little to go on.

        Until a late step has run, it holds the early steps' features alone.
        """
        has_late = any(measured.get(step.name) is not None for step in self.steps[len(self.early_steps) :])
        steps = self.steps if has_late else self.early_steps
        parts = [measured.get(step.name) for step in steps]
        if self.selector.needs_all_steps and any(part is None for part in parts):
            return None
        filled = (np.full(len(s.features), np.nan) if p is None else p for s, p in zip(steps, parts, strict=True))
        return np.concatenate([np.zeros(0), *filled])
