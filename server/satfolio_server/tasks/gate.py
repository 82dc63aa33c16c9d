"""The one gate: decides whether a claim answers the request as it was sent.

Solvers, transforms, probing features and sessions all pass through it. An assignment is checked against every clause
and assumption. UNSAT counts only with the evidence that the request asked for: with a check, only if its proof
passes.
"""

from collections.abc import Callable

from satfolio_server.formula.assignment import checked_bitmap
from satfolio_server.formula.stored import Formula
from satfolio_server.proofs.formats import WrongProofError
from satfolio_server.runtime.failure import Failure
from satfolio_server.solvers.claim import Claim, Core, NoValues
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, ProofTooLargeError, Verdict


def judge(
    formula: Formula, claim: Claim, wanted: Evidence, certify: Callable[[list[int]], int] | None = None
) -> Answer | Failure:
    """`formula` is the one that was sent.

    `certify` is given the core. It checks and writes out the claim's proof, as far as wanted, and returns its size.
    """
    variables = formula.shape.declared_variables
    if isinstance(claim, Failure):
        return claim
    if not isinstance(claim, Core | NoValues):
        bitmap = checked_bitmap(formula, claim)
        return Answer(Verdict.WRONG_ASSIGNMENT) if bitmap is None else Answer(Verdict.SAT, bitmap, variables=variables)
    # Whoever was given the assumptions as unit clauses cannot say which of them it needed.
    lacks_core = wanted.core and formula.shape.assumed and not isinstance(claim, Core)
    if claim is NoValues.GAVE_UP or lacks_core or (wanted.needs_proof and not certify):
        return Answer(Verdict.GAVE_UP)
    failed = set(claim.literals if isinstance(claim, Core) else ())
    core = [literal for literal in formula.assuming().assumptions if literal in failed] if failed else []
    if len(core) < len(failed):
        return Failure(False, "its core has a literal that was not assumed")
    try:
        proof_bytes = certify(core) if certify else 0
    except WrongProofError as error:
        return Failure(False, f"its proof is wrong: {error}")
    except ProofTooLargeError:
        # For a check alone, another member may do without a stored proof.
        return Answer(Verdict.PROOF_TOO_LARGE) if wanted.proof else Failure(True, "its proof is past max-proof")
    as_sent, format = formula.as_sent(core) if wanted.core else None, wanted.format if wanted.proof else None
    return Answer(Verdict.UNSAT, b"", as_sent, variables, proof_bytes, format, wanted.check)
