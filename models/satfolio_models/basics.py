"""The few types that tables, bundles and the policy all speak of."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from satfolio_models.definitions import forms_in

Array = NDArray[Any]


@dataclass(frozen=True)
class SolverFacts:
    """What models know of a member of the portfolio."""

    name: str
    version: str = ""
    complete: bool = True
    """Whether its solver answers every formula, given the time."""
    definition: str = ""
    """Empty if the runs came from elsewhere, and the member is known only by its name."""

    @property
    def forms(self) -> tuple[str, ...]:
        return forms_in(self.definition)

    @property
    def always_answers(self) -> bool:
        """A transform may not apply to a formula, so only a complete solver on its own does."""
        return self.complete and not self.forms


@dataclass(frozen=True)
class FeatureStep:
    """Features that are computed, and paid for, together."""

    name: str
    features: tuple[str, ...]
    requires: tuple[str, ...] = ()
    form: str = ""
    """The form that they describe, if not the formula as it was sent."""
