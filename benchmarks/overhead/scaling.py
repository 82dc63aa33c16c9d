"""Each command on an input, and on ten times as much."""

import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.daemon import running_daemon
from benchmarks.formulas import easy_formula, write_plain
from benchmarks.overhead.measuring import COMMAND, peak_growth, row, run, seconds_of
from satfolio_client import Client
from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_server.training.collection.tabulation import load_scenarios

_TARGET = 12
_CLAUSES = (300_000, 3_000_000)
_FILES = (30, 300)
_ROW_STEPS = (10, 1)
_SCENARIO = Path(__file__).parents[2] / "scenarios/corpus-train"


def ten_times_the_input(arguments: Namespace, folder: Path) -> Iterator[str]:
    formulas = [easy_formula(clauses) for clauses in _CLAUSES]
    for literals in formulas:
        literals[::4] = abs(literals[::4])  # All true satisfies it, so solving takes next to nothing.
    files, folders, scenarios = ([folder / f"{kind}{size}" for size in range(2)] for kind in ("file", "many", "runs"))
    whole, _ = load_scenarios([_SCENARIO], None)
    for size in range(2):
        write_plain(formulas[size], files[size])
        run(*COMMAND, "generate", "rand3sat-fix", "--size", 50, "--count", _FILES[size], "--out", folders[size])
        scenarios[size].mkdir()
        write_aslib(whole.rows(np.arange(0, len(whole), _ROW_STEPS[size])), scenarios[size])

    def collect(size: int) -> None:
        run(*COMMAND, "collect", folders[size], "--out", folder / "collected", "--solvers", "kissat,glucose")
        shutil.rmtree(folder / "collected")

    def in_session(size: int) -> None:
        with client.session(formulas[size]) as session:
            session.solve()

    with running_daemon("--state-dir", folder / "state") as daemon, Client(daemon.address) as client:
        server = "--server", daemon.address
        commands: dict[str, Callable[[int], object]] = {
            "`solve`, 0.3 to 3 million clauses": lambda size: run(*COMMAND, "solve", files[size]),
            "`solve --server`": lambda size: run(*COMMAND, "solve", files[size], *server),
            "`Client.solve` of an array": lambda size: client.solve(formulas[size]).assignment,
            "a job": lambda size: client.wait_job(client.submit_job(files[size])).assignment,
            "a session": in_session,
            "`explain`": lambda size: run(*COMMAND, "explain", files[size]),
            "`features`": lambda size: run(*COMMAND, "features", files[size]),
            "`solve` of a folder, 30 to 300 files": lambda size: run(*COMMAND, "solve", folders[size], *server),
            "`collect`": collect,
            "`train`, 67 to 664 formulas": lambda size: run(
                *COMMAND, "train", scenarios[size], "--out", folder / f"b{size}"
            ),
            "`evaluate`": lambda size: run(*COMMAND, "evaluate", scenarios[size]),
            "`bundle push`": lambda size: client.push_bundle(folder / f"b{size}"),
        }
        for name, command in commands.items():
            small, large = (_cost(command, size) for size in (0, 1))
            yield row(f"Ten times the input: {name}, time", large[0], small[0], "s", _TARGET)
            if large[1] > 100:
                yield row(f"Ten times the input: {name}, memory", large[1], small[1], "MB", _TARGET)


def _cost(command: Callable[[int], object], size: int) -> tuple[float, float]:
    with peak_growth(psutil.Process()) as peak:
        seconds = seconds_of(lambda: command(size))
    return seconds, peak[0]
