"""The one gate: decides whether a claim answers the request as it was sent.

Solvers, transforms, probing features and sessions all pass through it. An assignment is checked against every clause
and assumption. UNSAT counts only with the evidence that the request asked for.
"""

from collections.abc import Callable

from satfolio_server.formula.assignment import checked_bitmap
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.failure import Failure
from satfolio_server.solvers.claim import Claim, Core, NoValues
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, Verdict


def judge(
    formula: Formula, claim: Claim, wanted: Evidence, store_proof: Callable[[], int] | None = None
) -> Answer | Failure:
    """`formula` is the one that was sent. `store_proof` writes out the claim's proof and gives its size, or 0."""
    variables = formula.shape.declared_variables
    if isinstance(claim, Failure):
        return claim
    if not isinstance(claim, Core | NoValues):
        bitmap = checked_bitmap(formula, claim)
        return Answer(Verdict.WRONG_ASSIGNMENT) if bitmap is None else Answer(Verdict.SAT, bitmap, variables=variables)
    # Whoever was given the assumptions as unit clauses cannot say which of them it needed.
    lacks_core = wanted.core and formula.shape.assumed and not isinstance(claim, Core)
    if claim is NoValues.GAVE_UP or lacks_core or (wanted.proof and not store_proof):
        return Answer(Verdict.GAVE_UP)
    failed = set(claim.literals if isinstance(claim, Core) else ())
    core = [literal for literal in formula.assuming().assumptions if literal in failed] if failed else []
    if len(core) < len(failed):
        return Failure(False, "its core has a literal that was not assumed")
    proof_bytes = store_proof() if store_proof else 0
    if wanted.proof and not proof_bytes:
        return Answer(Verdict.PROOF_TOO_LARGE)
    as_sent = tuple(int(formula.sent_numbers[abs(literal) - 1]) * (1 if literal > 0 else -1) for literal in core)
    return Answer(Verdict.UNSAT, core=as_sent if wanted.core else None, variables=variables, proof_bytes=proof_bytes)
