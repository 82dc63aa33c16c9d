"""Solving with a proof: the solver logs to one memory file, which after UNSAT is transcribed into another."""

import os
import resource
from collections.abc import Iterable
from dataclasses import replace

from satfolio_server.formula import memory_file
from satfolio_server.formula.drat import text_proof
from satfolio_server.formula.shape import Shape
from satfolio_server.formula.stored import map_formula
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.runtime.worker import limit_memory
from satfolio_server.solvers.catalog import Solver
from satfolio_server.solvers.proof_log import ProofLog
from satfolio_server.tasks import work
from satfolio_server.tasks.definitions import Answer, Verdict


def prove(solver: Solver, shape: Shape, most_bytes: int, core: bool, context: TaskContext) -> Answer | Failure:
    if not solver.proves:
        raise ValueError(f"{solver.name} gives no proofs")
    formula, scratch, target = context.files
    os.ftruncate(scratch, 0)
    os.ftruncate(target, 0)
    _set_aside(2 * most_bytes, context)
    log = ProofLog(scratch, most_bytes, context.cleanup)
    try:
        answer = work.solve(solver, shape, core, context, log)
        is_whole = log.finish()
        if isinstance(answer, Failure) or answer.verdict is not Verdict.UNSAT:
            return answer
        text = text_proof(scratch, map_formula(formula, shape), log.first_variable)
        size = _store(text, target, most_bytes) if is_whole else 0
        return replace(answer, proof_bytes=size) if size else Answer(Verdict.PROOF_TOO_LARGE)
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
