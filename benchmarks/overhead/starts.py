"""What a command costs before it does any work."""

import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import SOLVER_PROGRAM, running_daemon
from benchmarks.overhead.measuring import COMMAND, medians, row, run

_SMALL = Path(__file__).parents[2] / "examples/colouring.cnf"


def starts(arguments: Namespace, folder: Path) -> Iterator[str]:
    with running_daemon() as daemon:
        environment = os.environ | {"SATFOLIO_SERVER": daemon.address}
        baseline, helping, remote, stand_in = medians(
            15,
            lambda: run(sys.executable, "-c", "import grpc"),
            lambda: run(*COMMAND, "--help"),
            lambda: run(*COMMAND, "solve", _SMALL, "--server", daemon.address),
            lambda: subprocess.run([SOLVER_PROGRAM, _SMALL], env=environment, stdout=subprocess.DEVNULL),
        )
    yield row("`satfolio --help`; against `import grpc`", 1e3 * helping, 1e3 * baseline, "ms", 1.5)
    yield row("`solve --server` on a small file; against `import grpc`", 1e3 * remote, 1e3 * baseline, "ms", 1.5)
    yield row("`satfolio-solver` through a daemon; against `import grpc`", 1e3 * stand_in, 1e3 * baseline, "ms", 1.3)

    def serve() -> None:
        with running_daemon() as daemon:
            daemon.process.kill()

    ready, local = medians(5, serve, lambda: run(*COMMAND, "solve", _SMALL))
    yield row("Daemon start to ready; against 2 s", ready, 2, "s", 1)
    yield row("Local `solve` of a small file; against 1 s", local, 1, "s", 1)
