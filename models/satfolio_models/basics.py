"""The few types that tables, bundles and the policy all speak of."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class SolverFacts:
    name: str
    version: str = ""
    complete: bool = True


@dataclass(frozen=True)
class FeatureStep:
    """Features that are computed, and paid for, together."""

    name: str
    features: tuple[str, ...]
    requires: tuple[str, ...] = ()
