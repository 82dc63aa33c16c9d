"""The launcher's entry point. It does every kind of task once, so that workers inherit loaded kernels."""

import contextlib
import importlib
import os
import socket
import sys
from collections.abc import Iterator
from typing import Any

from satfolio_server.features.catalog import GROUPS
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.runtime import launcher
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.catalog import EMBEDDED
from satfolio_server.tasks.definitions import Measure, Parse, Prove, Query, Solve
from satfolio_server.text.sizes import GIB, KIB

# Satisfiable, with a unit clause and a gap in its numbers, so that checking, simplifying and renumbering run.
# A solver whose kernels it does not all reach lists further samples in its module's WARM_UP.
_SAMPLE = b"1 2 -4 0 -1 2 0 -2 4 0 -4 -1 0 5 0"
_REFUTABLE = b"1 2 0 1 -2 0 -1 2 0 -1 -2 0"
_LIMITS = Limits(GIB, GIB, GIB)


def warm_up() -> None:
    from satfolio_server.formula.stored import map_formula
    from satfolio_server.formula.writer import dimacs_blocks

    with _saying_when_compiling():
        with _parsed(_SAMPLE) as (shape, context):
            for group in GROUPS:
                Measure(group, shape).run(context)
            list(dimacs_blocks(map_formula(context.files[0], shape).literals, shape.variables))
        for solver in EMBEDDED:
            module = importlib.import_module(f"satfolio_server.solvers.{solver.module}")
            for sample in (_SAMPLE, *getattr(module, "WARM_UP", ())):
                with _parsed(sample) as (shape, context):
                    Solve(solver, shape).run(context)
        with _parsed(_REFUTABLE) as (shape, context):
            Query(shape.length, (1,), _LIMITS).run(context)
            context.files = [*context.files, _new_file(context), _new_file(context)]
            Prove(next(solver for solver in EMBEDDED if solver.proves), shape, KIB).run(context)


@contextlib.contextmanager
def _parsed(text: bytes) -> Iterator[tuple[Shape, TaskContext]]:
    with (context := TaskContext([], GIB)).cleanup:
        upload, target = _new_file(context), _new_file(context)
        context.files = [target]
        memory_file.write_at(upload, text, 0)
        yield Parse(Source(), _LIMITS).run(TaskContext([upload, target], GIB)), context


def _new_file(context: TaskContext) -> int:
    file = memory_file.create()
    context.cleanup.callback(os.close, file)
    return file


@contextlib.contextmanager
def _saying_when_compiling() -> Iterator[None]:
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                print("satfolio: compiling kernels, which only the first run has to do", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield


if __name__ == "__main__":
    # numba would import SciPy's linear algebra only to see whether it is there, which takes a fifth of a second.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    launcher.serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), warm_up)
