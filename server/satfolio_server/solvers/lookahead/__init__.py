"""Look-ahead DPLL, after march (Heule and van Maaren) and kcnfs (Dubois and Dequen).

It learns nothing and spends its time on choosing variables, which is how random formulas are best refuted.
`sparse` searches any formula. `dense` is faster for long clauses over few variables.

Both only decide, propagate units and negate what has failed, so a DRAT proof would need RUP clauses alone.
When a literal fails under the decisions d1 ... dk, be it a probe or the next decision, log the clause
(-d1 ... -dk -literal). That of a decision with two failed branches follows from theirs, and at the root the empty
clause does. `dense` would have to keep each node's decisions for this. Floating point only guides choices.
"""

from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.messages import Workbench
from satfolio_server.solvers.claim import Claim, NoValues, Options, Search
from satfolio_server.solvers.lookahead import dense, sparse

WARM_UP = (b"1 0 -1 2 3 0 -2 -3 0", b"1 2 3 4 0")


def load(formula: Formula, options: Options, bench: Workbench) -> Search:
    simplified = simplify(index_formula(formula))

    def search() -> Claim:
        if simplified is None:
            return NoValues.UNSATISFIABLE
        solve = dense.solve if dense.suits(simplified.index) else sparse.solve
        values = solve(simplified.index)
        return NoValues.UNSATISFIABLE if values is None else simplified.completed(values)

    return search
