"""SATzilla's selector: run the solver with the lowest predicted time, and the next if it fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.constants import Constants
from satfolio_models.hardness.model import HardnessModels, Scaler
from satfolio_models.policy import in_ranked_order
from satfolio_models.portfolio import Forecast, Portfolio
from satfolio_models.state import Role, Run, SearchState


@dataclass(frozen=True)
class SatzillaSelector:
    method: ClassVar[str] = "satzilla"
    needs_all_steps: ClassVar[bool] = True

    scaler: Scaler
    models: HardnessModels
    subset: Array
    """Which solvers may be chosen."""
    satisfiable: Array
    """The share of each class that is."""

    def arrays(self) -> dict[str, Array]:
        return vars(self.scaler) | vars(self.models) | {"subset": self.subset, "satisfiable": self.satisfiable}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], constants: Constants) -> Self:
        scaler = Scaler(*(arrays[field.name] for field in fields(Scaler)))
        models = HardnessModels(*(arrays[field.name] for field in fields(HardnessModels)))
        return cls(scaler, models, arrays["subset"], arrays["satisfiable"])

    def log_seconds(self, values: Array) -> Array:
        """By formula and solver."""
        return self.models.predict(self.scaler.scale(values))

    def forecast(self, values: Array, horizon: float) -> Forecast:
        satisfiable = self.models.class_probabilities(self.scaler.scale(values[None]))[0] @ self.satisfiable
        return Forecast(10 ** self.log_seconds(values[None])[0].clip(-30, 30), float(satisfiable))

    def importances(self) -> Array:
        return self.models.importances()

    def propose(self, portfolio: Portfolio, values: Array, state: SearchState) -> Iterator[Run]:
        order = np.argsort(self.log_seconds(values[None])[0], kind="stable")
        ranking = (portfolio.solver_names[solver] for solver in order if self.subset[solver])
        return in_ranked_order(ranking, min(portfolio.cutoff, state.timeout), state, Role.SOLVE)
