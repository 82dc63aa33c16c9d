"""What every local search does around its walk: unit propagation before it."""

from collections.abc import Callable

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.claim import Claim, NoValues, Search

FindValues = Callable[[ClauseIndex, Options], Array | None]
"""Looks for satisfying values, and gives up after the option `flips` many steps."""


def local_search(formula: Formula, options: Options, find_values: FindValues) -> Search:
    """Only the unit clauses can refute a formula."""
    simplified = simplify(index_formula(formula))

    def search() -> Claim:
        if simplified is None:
            return NoValues.UNSATISFIABLE
        values = find_values(simplified.index, options)
        return NoValues.GAVE_UP if values is None else simplified.completed(values)

    return search
