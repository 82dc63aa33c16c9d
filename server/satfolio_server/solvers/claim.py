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
    """The clauses are unsatisfiable under this subset of `Formula.assumptions`.

    A solver that was given no assumptions claims UNSATISFIABLE instead. That is not an empty core, since the request's
    assumptions may have reached it as unit clauses.
    """

    literals: list[int]


Claim = Array | NoValues | Core | Failure
"""What a search reports. An array is an assignment, from variable 1 on, which is checked before it is returned."""

Search = Callable[[], Claim]
