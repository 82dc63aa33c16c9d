"""Parsing, solving and measuring, inside a worker. Every claim of SAT passes through `judge`."""

import importlib
import io
import os
import pkgutil
import time
from dataclasses import replace

import numpy as np

from satfolio_server.features.catalog import GROUPS
from satfolio_server.features.probe import Probe
from satfolio_server.formula import memory_file
from satfolio_server.formula.assignment import checked_bitmap
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.flat import read_literals
from satfolio_server.formula.shape import Encoding, Limits, Shape, Source
from satfolio_server.formula.stored import Formula, map_formula
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import external
from satfolio_server.solvers.catalog import External, Solver
from satfolio_server.solvers.claim import Core, NoValues
from satfolio_server.solvers.proof_log import ProofLog
from satfolio_server.tasks.definitions import Answer, Measured, ParseAndSolve, ParsedAnswer, Verdict


def parse(source: Source, limits: Limits, start: int, context: TaskContext) -> Shape:
    upload, target = context.files
    if memory_file.is_sealed(target):  # An earlier run lacked only its reply, so this one is just for the shape.
        target = memory_file.create()
        context.cleanup.callback(os.close, target)
    os.ftruncate(target, 0)
    limits = replace(limits, stored_bytes=min(limits.stored_bytes, context.memory_limit))
    with open(upload, "rb", closefd=False) as stream:
        if stream.seekable():
            stream.seek(start)
        return _read(stream, target, source, limits)


def parse_and_solve(task: ParseAndSolve, context: TaskContext) -> Answer | Failure:
    started, context.files = time.monotonic(), [target := memory_file.create()]
    context.cleanup.callback(os.close, target)
    context.report_loaded = lambda: None  # Nobody asks, and it would wake the daemon.
    shape = _read(io.BufferedReader(io.BytesIO(task.text)), target, task.source, task.limits)
    seconds = time.monotonic() - started
    answer = solve(task.solver, shape, task.core, context)
    return answer if isinstance(answer, Failure) else ParsedAnswer(**vars(answer), shape=shape, parse_seconds=seconds)


def _read(stream: io.BufferedReader, target: int, source: Source, limits: Limits) -> Shape:
    if source.encoding is Encoding.LITERALS:
        return read_literals(stream, target, limits, source.declared_variables, source.assumptions)
    return read_dimacs(stream, target, limits, source.relaxed, source.assumptions)


def solve(
    solver: Solver, shape: Shape, core: bool, context: TaskContext, proof: ProofLog | None = None
) -> Answer | Failure:
    formula = map_formula(context.files[0], shape)
    # Several solvers mishandle these two, so none is asked.
    if shape.has_empty_clause:
        return Answer(Verdict.UNSAT)
    if not shape.clauses:
        return judge(formula, np.zeros(0, np.bool_))
    if isinstance(solver, External):
        search = external.load(formula, solver, context)
    else:
        module = importlib.import_module(f"satfolio_server.solvers.{solver.module}")
        given = formula.assuming() if core and solver.gives_cores else formula
        search = (
            module.load(given, solver.options, context, proof) if proof else module.load(given, solver.options, context)
        )
    context.report_loaded()
    claim = search()
    return claim if isinstance(claim, Failure) else judge(formula, claim)


def measure(group: str, shape: Shape, context: TaskContext) -> Measured:
    formula = map_formula(context.files[0], shape)
    values = pkgutil.resolve_name(f"satfolio_server.features.{GROUPS[group].function}")(formula)
    probe = values if isinstance(values, Probe) else Probe(values)
    answer = judge(formula, probe.claim)
    is_answer = answer.verdict in (Verdict.SAT, Verdict.UNSAT)
    return Measured([float(value) for value in probe.values], answer if is_answer else None)


def judge(formula: Formula, claim: Array | NoValues | Core) -> Answer:
    if isinstance(claim, Core):
        signed = (
            int(formula.sent_numbers[abs(literal) - 1]) * (1 if literal > 0 else -1) for literal in claim.literals
        )
        return Answer(Verdict.UNSAT, core=tuple(dict.fromkeys(signed)))
    if isinstance(claim, NoValues):
        return Answer(Verdict.UNSAT if claim is NoValues.UNSATISFIABLE else Verdict.GAVE_UP)
    bitmap = checked_bitmap(formula, claim)
    return Answer(Verdict.WRONG_ASSIGNMENT) if bitmap is None else Answer(Verdict.SAT, bitmap)
