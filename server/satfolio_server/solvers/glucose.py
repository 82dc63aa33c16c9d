"""Glucose: MiniSat with rapid restarts, and learned clauses ranked by their glue."""

from satfolio_server.catalog.components import Options
from satfolio_server.formula.stored import Formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Search
from satfolio_server.solvers.minisat_family import Family
from satfolio_server.solvers.proof_log import ProofLog

_GLUCOSE = Family("glucose421_", "10Glucose421")


def load(formula: Formula, options: Options, context: TaskContext, proof: ProofLog | None = None) -> Search:
    capsule = _GLUCOSE.create(context)
    if proof:
        native.log_glucose_proof(native.solver_in(capsule), proof.stream, context.cleanup)
        proof.first_variable = 2  # It writes the unused variable 0 as 1.
    return _GLUCOSE.load(capsule, formula, bool(options["phase"]))
