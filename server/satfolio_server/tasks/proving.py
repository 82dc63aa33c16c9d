"""Solving with a proof, which the request wants to have, or to have checked, or both.

There are two ways. CaDiCaL can log LRAT, which is checked and written out while it searches. Otherwise the solver logs
DRAT to a scratch file. After UNSAT that is written out as it is, or elaborated into LRAT if hints are needed.
"""

import contextlib
import resource
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from satfolio_server.catalog.members import Member
from satfolio_server.formula.stored import Formula, map_formula
from satfolio_server.proofs.elaboration import elaborate
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.proofs.reading import StepReader, read_steps
from satfolio_server.proofs.steps import ConsecutiveIds, Steps, empty_clause
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.runtime.worker import limit_memory
from satfolio_server.solvers.proof_log import ProofLog
from satfolio_server.tasks.certificate import BoundedFile, Certificate, with_only_core
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.results import Answer
from satfolio_server.tasks.solving import search


def prove(member: Member, wanted: Evidence, most_bytes: int, context: TaskContext) -> Answer | Failure:
    formula, scratch, target = map_formula(context.files[0]), *(BoundedFile(f, most_bytes) for f in context.files[1:])
    # Under assumptions CaDiCaL derives no empty clause, and with one in the formula it is not asked.
    is_plain = not (wanted.core and formula.shape.assumed) and not formula.shape.has_empty_clause
    logs_lrat = member.declared.logs_lrat and is_plain and (wanted.sends_lrat or not wanted.proof)
    _set_aside((wanted.proof + (not logs_lrat)) * most_bytes, context)
    if logs_lrat:
        outcome = _with_lrat_log(member, formula, wanted, target, context)
    else:
        outcome = _with_drat_log(member, formula, wanted, scratch, target, context)
    scratch.empty()
    if not (isinstance(outcome, Answer) and outcome.proof_bytes):
        target.empty()
    return outcome


def _with_lrat_log(
    member: Member, formula: Formula, wanted: Evidence, target: BoundedFile, context: TaskContext
) -> Answer | Failure:
    certificate = Certificate(formula, formula.literals, wanted, target)
    reader, ids = StepReader(ProofFormat.BINARY_LRAT), ConsecutiveIds(formula.shape.clauses) if wanted.proof else None

    def take(block: bytes) -> None:
        steps = ids.apply(reader.read(block)) if ids else reader.read(block)
        certificate.check(steps)
        certificate.write(steps)

    def certify(_core: list[int]) -> int:
        log.finish()
        return certificate.finish()

    log = ProofLog(take, context.cleanup, is_lrat=True, only_rup=wanted.sends_lrat)
    return judge(formula, search(member, formula, wanted, context, log), wanted, certify)


def _with_drat_log(
    member: Member, formula: Formula, wanted: Evidence, scratch: BoundedFile, target: BoundedFile, context: TaskContext
) -> Answer | Failure:
    log = ProofLog(scratch.append, context.cleanup, is_lrat=False, only_rup=wanted.sends_lrat)
    solver = context.cleanup.enter_context(contextlib.ExitStack())

    def logged_steps() -> Iterator[Steps]:
        for steps in read_steps(scratch.blocks(), ProofFormat.BINARY_DRAT):
            yield steps._replace(literals=steps.literals - (log.first_variable - 1) * np.sign(steps.literals))
        yield empty_clause()  # Solvers leave it out when unit propagation gives it.

    def certify(core: list[int]) -> int:
        log.finish()
        context.report_finishing()
        clauses = with_only_core(formula, core) if wanted.core and formula.shape.assumed else formula.literals
        needs_hints = wanted.check or wanted.sends_lrat
        if needs_hints:
            solver.close()  # Elaboration needs its memory.
        lrat = elaborate(clauses, logged_steps()) if needs_hints else ()
        certificate = Certificate(formula, clauses, wanted, target)
        for steps in lrat:
            certificate.check(steps)
            if wanted.sends_lrat:
                certificate.write(steps)
        for steps in logged_steps() if wanted.proof and not wanted.sends_lrat else ():
            certificate.write(steps)
        return certificate.finish()

    return judge(formula, search(member, formula, wanted, replace(context, cleanup=solver), log), wanted, certify)


def _set_aside(size: int, context: TaskContext) -> None:
    """The data limit does not count memory files."""
    limit, _ = resource.getrlimit(resource.RLIMIT_DATA)
    if limit != resource.RLIM_INFINITY:
        context.cleanup.callback(limit_memory, limit)
        limit_memory(limit - size)
