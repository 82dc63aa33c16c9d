"""What a solver module offers: `load(formula, options, context)`, which returns the search to run."""

import enum
from collections.abc import Callable
from dataclasses import dataclass

from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.failure import Failure


class NoValues(enum.Enum):
    UNSATISFIABLE = enum.auto()
    GAVE_UP = enum.auto()


@dataclass(frozen=True)
class Core:
    """The clauses are unsatisfiable with these of `Formula.assumptions`.

    A solver that was given no assumptions claims UNSATISFIABLE instead, as they may have been among its clauses.
    """

    literals: list[int]


Claim = Array | NoValues | Core | Failure
"""An array holds each variable's value, from variable 1 on. It is checked before anyone believes it."""

Search = Callable[[], Claim]
