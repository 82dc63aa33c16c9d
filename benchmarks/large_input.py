"""Times the DIMACS reader beside pysat's, and sends a very large formula through the client."""

import argparse
import contextlib
import os
import tempfile
import threading
import time
from pathlib import Path

from pysat.formula import CNF

from benchmarks.daemon import running_daemon
from benchmarks.formulas import easy_formula, satisfies, write_plain
from satfolio_client import Client
from satfolio_server.formula import memory_file
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits


def time_readers(path: Path) -> None:
    def ours() -> None:
        with path.open("rb") as file, contextlib.ExitStack() as stack:
            stack.callback(os.close, target := memory_file.create())
            read_dimacs(file, target, Limits(2**27, 2**40, 2**40), relaxed=False)

    def megabytes_a_second(read, repeats: int) -> float:
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            read()
            times.append(time.perf_counter() - started)
        return path.stat().st_size / 1e6 / sorted(times)[repeats // 2]

    speed, peer = megabytes_a_second(ours, 5), megabytes_a_second(lambda: CNF(from_file=str(path)), 1)
    print(f"Reading {path.stat().st_size / 1e6:.0f} MB: {speed:.0f} MB/s; pysat {peer:.0f} MB/s; {speed / peer:.0f}x")


def solve_through_client(path: Path, literals) -> None:
    with running_daemon("--workers", 1) as daemon, Client(daemon.address) as client:
        client.solve([[1]])
        before, samples, done = daemon.process.memory_info().rss, [], threading.Event()

        def watch() -> None:
            while not done.wait(0.005):
                samples.append(daemon.process.memory_info().rss)

        threading.Thread(target=watch).start()
        started = time.perf_counter()
        try:
            result = client.solve(path)
        finally:
            done.set()
        seconds = time.perf_counter() - started
    checked = result.assignment is not None and satisfies(literals, result.assignment)
    print(f"Solving {path.stat().st_size / 1e6:.0f} MB: {result.status.name} in {seconds:.1f} s, checked: {checked}")
    print(f"The daemon's own process grew by {(max(samples) - before) / 1e6:.0f} MB")
    print("Steps:", ", ".join(f"{step.name or step.stage.name.lower()} {step.seconds:.2f} s" for step in result.trace))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clauses", type=int, default=10_000_000)
    clauses = parser.parse_args().clauses
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "formula.cnf")
        write_plain(easy_formula(clauses * 3 // 10), path)
        time_readers(path)
        write_plain(literals := easy_formula(clauses), path)
        solve_through_client(path, literals)


if __name__ == "__main__":
    main()
