"""What a solver module offers: `load(formula, options, context)`, which returns the search to run."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.failure import Failure


class NoValues(enum.Enum):
    UNSATISFIABLE = enum.auto()
    GAVE_UP = enum.auto()


@dataclass(frozen=True)
class Core:
    """The clauses are unsatisfiable with these of the formula's assumptions."""

    literals: list[int]


Claim = Array | NoValues | Core | Failure
"""An array holds each variable's value, from variable 1 on. It is checked before anyone believes it."""

Search = Callable[[], Claim]
Options = Mapping[str, int]
