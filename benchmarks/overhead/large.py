"""Large, easy formulas beside the Kissat binary, in time and in memory."""

import re
import statistics
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.daemon import running_daemon
from benchmarks.formulas import easy_formula, satisfies, write_plain
from benchmarks.overhead.measuring import medians, peak_growth, row
from satfolio_client import Client


def large_formulas(arguments: Namespace, folder: Path) -> Iterator[str]:
    path, peer_peaks = folder / "formula.cnf", []

    def kissat() -> None:
        with subprocess.Popen([arguments.kissat, "-q", path], stdout=subprocess.PIPE) as run:
            run.stdout.read(1)  # It has solved, and cannot end before the assignment is read.
            peer_peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())[1]) / 1e3)
            run.stdout.read()

    with running_daemon() as daemon, Client(daemon.address) as client:
        for clauses in map(int, arguments.clauses):
            write_plain(literals := easy_formula(clauses, seed=clauses), path)
            name = f"Easy formula of {clauses / 1e6:g} million clauses"
            peaks = {}
            for solver in ("kissat", None):
                with peak_growth(daemon.process) as peaks[solver]:
                    assignment = client.solve(path, solver=solver).assignment
                if not satisfies(literals, assignment):
                    raise RuntimeError("the assignment is wrong")
            del literals, assignment
            peer_peaks.clear()
            peer, named, chosen = medians(
                3 if clauses > 5e6 else 5,
                kissat,
                lambda: client.solve(path, solver="kissat").assignment,
                lambda: client.solve(path).assignment,
            )
            yield row(f"{name}, `--solver kissat`", named, peer, "s", 1.3)
            yield row(f"{name}, shipped bundle", chosen, peer, "s", 1.0)
            allowed = statistics.median(peer_peaks) + path.stat().st_size / 1e6
            worse = max(peak[0] for peak in peaks.values())
            yield row(
                f"{name}, memory (the worse way); against Kissat's peak plus the upload", worse, allowed, "MB", 1.3
            )
