"""Solving with a proof: the solver logs to one memory file, which after UNSAT is transcribed into another."""

import os
import resource
from collections.abc import Iterable

from satfolio_server.catalog.members import Member
from satfolio_server.formula import memory_file
from satfolio_server.formula.drat import text_proof
from satfolio_server.formula.stored import map_formula
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.runtime.worker import limit_memory
from satfolio_server.solvers.proof_log import ProofLog
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.results import Answer
from satfolio_server.tasks.solving import search


def prove(member: Member, wanted: Evidence, most_bytes: int, context: TaskContext) -> Answer | Failure:
    formula, scratch, target = map_formula(context.files[0]), *context.files[1:]
    os.ftruncate(scratch, 0)
    os.ftruncate(target, 0)
    _set_aside(2 * most_bytes, context)
    log = ProofLog(scratch, most_bytes, context.cleanup)

    def store_proof() -> int:
        return _store(text_proof(scratch, formula, log.first_variable), target, most_bytes) if is_whole else 0

    try:
        claim = search(member, formula, wanted, context, log)
        is_whole = log.finish()
        return judge(formula, claim, wanted, store_proof)
    finally:
        os.ftruncate(scratch, 0)


def _set_aside(size: int, context: TaskContext) -> None:
    """The data limit does not count memory files."""
    limit, _ = resource.getrlimit(resource.RLIMIT_DATA)
    if limit != resource.RLIM_INFINITY:
        context.cleanup.callback(limit_memory, limit)
        limit_memory(limit - size)


def _store(blocks: Iterable[bytes], target: int, most_bytes: int) -> int:
    """Returns the size, which is 0 if they do not all fit."""
    size = 0
    for block in blocks:
        if size + len(block) > most_bytes:
            os.ftruncate(target, 0)
            return 0
        memory_file.write_at(target, block, size)
        size += len(block)
    return size
