"""Look-ahead DPLL, in the style of the solver march (Heule and van Maaren).

A look-ahead solver learns no clauses. It spends its time at each node on finding failed literals, and on choosing the
variable that simplifies both branches most. Learned clauses are of little use on random formulas, so the smaller tree
makes this much faster than CDCL at refuting them.

There are two searches. `sparse` takes any formula. `dense` is faster for long clauses over few variables, and does
without probing. Both only decide, propagate units and negate failed literals, so `refutation` can log their trees as
DRAT proofs. Floating point only guides the choices, and cannot make an answer wrong.
"""

from satfolio_server.catalog.components import Options
from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, NoValues, Search
from satfolio_server.solvers.lookahead import dense, sparse
from satfolio_server.solvers.proof_log import ProofLog

WARM_UP = (b"1 0 -1 2 3 0 -2 -3 0", b"1 2 3 4 0")


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    simplified = simplify(index_formula(formula))

    def search() -> Claim:
        if simplified is None:
            return NoValues.UNSATISFIABLE
        solve = dense.solve if dense.suits(simplified.index) else sparse.solve
        values = solve(simplified.index, proof.stream if proof else 0)
        return NoValues.UNSATISFIABLE if values is None else simplified.completed(values)

    return search
