"""The frame that all local searches share: propagate the unit clauses, then search what is left.

Local search flips one variable of a full assignment at a time, until no clause is false. It cannot prove UNSAT, but on
many satisfiable random and combinatorial formulas it is far faster than CDCL.

Every local search has these two parameters, besides its own:
- `seed`: the seed of its random choices.
- `flips`: the number of steps after which it gives up. The default is in effect unlimited.
"""

from collections.abc import Callable

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import ClauseIndex, index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.claim import Claim, NoValues, Search

FindValues = Callable[[ClauseIndex, Options], Array | None]
"""Looks for a satisfying assignment. Returns None if it gives up."""


def local_search(formula: Formula, options: Options, find_values: FindValues) -> Search:
    """The search claims UNSATISFIABLE only if unit propagation alone refutes the formula."""
    simplified = simplify(index_formula(formula))

    def search() -> Claim:
        if simplified is None:
            return NoValues.UNSATISFIABLE
        values = find_values(simplified.index, options)
        return NoValues.GAVE_UP if values is None else simplified.completed(values)

    return search
