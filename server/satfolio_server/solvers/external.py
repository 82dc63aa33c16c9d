"""Runs a SAT-Competition-style program under a worker, which feeds it, reads it and watches its memory."""

import os
import select
import subprocess
import time
from collections.abc import Iterator

import numpy as np

from satfolio_server.catalog.solvers import FORMULA_PLACEHOLDER, External
from satfolio_server.formula import memory_file
from satfolio_server.formula.stored import Formula
from satfolio_server.formula.writer import dimacs_blocks
from satfolio_server.runtime import accounting, linux
from satfolio_server.runtime.failure import Failure, describe_exit
from satfolio_server.runtime.task import TaskContext
from satfolio_server.runtime.worker import limit_memory
from satfolio_server.solvers import native
from satfolio_server.solvers.claim import Claim, NoValues, Search
from satfolio_server.solvers.competition_output import CompetitionOutput
from satfolio_server.text.sizes import KIB

_WATCH_SECONDS = 0.05
_READ_BYTES = 64 * KIB


def load(formula: Formula, solver: External, context: TaskContext) -> Search:
    file, size = memory_file.create(), 0
    for block in dimacs_blocks(formula.literals, formula.shape.variables):
        memory_file.write_at(file, block, size)
        size += len(block)
        if size >= context.memory_limit:
            raise MemoryError("the formula's text is past the memory limit")
    memory_file.seal(file)
    path = f"/proc/{os.getpid()}/fd/{file}"  # Unlike an inherited descriptor, this works behind any wrapper.
    command = [word.replace(FORMULA_PLACEHOLDER, path) for word in solver.command]
    if command == list(solver.command):
        command.append(path)
    return lambda: _run(command, solver.complete, formula.shape.variables, context, context.memory_limit - size)


def _run(command: list[str], complete: bool, variables: int, context: TaskContext, memory_limit: int) -> Claim:
    worker = os.getpid()

    def confine() -> None:
        linux.die_with_parent(worker)
        limit_memory(memory_limit)

    linux.adopt_orphans()
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        env=os.environ,
        preexec_fn=confine,
    )
    output, error_tail = CompetitionOutput(variables), b""
    for is_error, data in _watch(process, context, memory_limit):
        if is_error:
            error_tail = (error_tail + data)[-KIB:]
        else:
            output.feed(data)
    output.feed(b"\n")
    if output.statuses == {b"SATISFIABLE"}:
        literals = output.literals()
        values = np.zeros(variables, np.bool_)
        values[literals[(literals > 0) & (literals <= variables)] - 1] = True
        return values
    if output.statuses == {b"UNSATISFIABLE"}:
        if complete and process.returncode == native.UNSATISFIABLE:
            return NoValues.UNSATISFIABLE
        return Failure(False, f"UNSAT counts only from a complete solver that exits with 20, not {process.returncode}")
    if process.returncode == 0:
        return NoValues.GAVE_UP
    return describe_exit(process.returncode, error_tail.decode(errors="replace"))


def _watch(process: subprocess.Popen[bytes], context: TaskContext, memory_limit: int) -> Iterator[tuple[bool, bytes]]:
    """The program's output until it ends, each part with whether it came from standard error.

    The kernel applies the memory limit to each process separately, so their total is checked here.
    """
    assert process.stdout and process.stderr
    errors = process.stderr.fileno()
    pipes = [process.stdout.fileno(), errors]
    next_check = time.monotonic() + _WATCH_SECONDS / 5
    while pipes or process.returncode is None:
        if pipes:
            for pipe in select.select(pipes, [], [], _WATCH_SECONDS)[0]:
                if data := os.read(pipe, _READ_BYTES):
                    yield pipe == errors, data
                else:
                    pipes.remove(pipe)
        else:
            time.sleep(0.001)
        if process.returncode is None and process.poll() is not None:
            linux.kill_children()  # What it left behind may hold the pipes open.
        if time.monotonic() >= next_check:
            memory = accounting.own_memory(accounting.family(os.getpid(), with_descendants=True)[1:])
            context.children_memory = max(context.children_memory, memory)
            if memory > memory_limit:
                raise MemoryError("its processes together are past the memory limit")
            next_check = time.monotonic() + _WATCH_SECONDS
