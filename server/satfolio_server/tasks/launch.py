"""The launcher's entry point. It does every kind of task once, so that workers inherit loaded kernels."""

import contextlib
import os
import socket
import sys
from collections.abc import Iterator
from typing import Any

from satfolio_server.features.catalog import GROUPS
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Limits, Source
from satfolio_server.runtime import launcher
from satfolio_server.runtime.messages import Workbench
from satfolio_server.sizes import GIB
from satfolio_server.solvers.catalog import EMBEDDED
from satfolio_server.tasks.orders import Measure, Parse, Solve

# Satisfiable, so that the check runs, and with a gap in its numbers, so that renumbering does.
_SAMPLE = b"1 2 -4 0 -1 2 0 -2 4 0 -4 -1 0"


def warm_up() -> None:
    from satfolio_server.formula.stored import map_formula
    from satfolio_server.formula.writer import dimacs_blocks

    upload, target = memory_file.create(), memory_file.create()
    memory_file.write_at(upload, _SAMPLE, 0)
    with _saying_when_compiling():
        shape = Parse(Source(), Limits(GIB, GIB, GIB)).run(Workbench([upload, target], GIB))
        bench = Workbench([target], GIB)
        with bench.cleanup:
            for solver in EMBEDDED:
                Solve(solver, shape).run(bench)
            for group in GROUPS:
                Measure(group, shape).run(bench)
        list(dimacs_blocks(map_formula(target, shape).literals, shape.variables))
    os.close(upload)
    os.close(target)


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
