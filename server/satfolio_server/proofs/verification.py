"""Checks a proof file against a formula, whichever solver wrote it."""

import itertools
from collections.abc import Iterator

from satfolio_server.formula.stored import Formula
from satfolio_server.proofs.checker import Checker
from satfolio_server.proofs.elaboration import elaborate
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.proofs.reading import format_of, read_steps
from satfolio_server.proofs.steps import CompactVariables


def verify(formula: Formula, proof: Iterator[bytes], format: ProofFormat | None = None) -> None:
    """Raises WrongProofError. LRAT is checked as it is read, while DRAT has to be held in memory."""
    if not format:
        proof, start = itertools.tee(proof)
        format = format_of(start)
        del start  # Or `tee` would keep the whole proof for it.
    steps = map(CompactVariables(formula).apply, read_steps(proof, format))
    lrat = steps if format.is_lrat else elaborate(formula.literals, steps)
    checker = Checker(formula.literals)
    for block in lrat:
        checker.take(block)
    checker.finish()
