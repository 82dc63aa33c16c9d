"""Turns a DRAT proof into LRAT, by backward checking as in DRAT-trim (Wetzler, Heule and Hunt).

DRAT does not say why a lemma holds, so the hints have to be found by unit propagation. A forward pass adds and deletes
the clauses until propagation gives a conflict. A backward pass then undoes the steps, and derives only the lemmas that
the conflict, or a lemma that was derived before, depends on. These are the core. Propagation tries the core's clauses
first, which keeps it small.

Nothing here is trusted: the checker takes the result, and a mistake could only have a right proof rejected.
"""

from collections.abc import Iterable, Iterator

from satfolio_server.jit.kernels import Array
from satfolio_server.proofs.elaboration.derivations import derive_backwards
from satfolio_server.proofs.elaboration.emission import lrat_steps
from satfolio_server.proofs.elaboration.history import read_history
from satfolio_server.proofs.steps import Steps


def elaborate(clauses: Array, drat: Iterable[Steps]) -> Iterator[Steps]:
    """`clauses` are literals, with a 0 after each clause. The ids of the new steps follow theirs without gaps."""
    history = read_history(clauses, drat)
    derivations, last_use = derive_backwards(history)
    return lrat_steps(history, derivations, last_use)
