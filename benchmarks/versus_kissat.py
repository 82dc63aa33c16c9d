"""Runs formulas through the daemon and through the Kissat binary, one core each, and compares their times.

Both sides get the same plain DIMACS file, take turns formula by formula, and are timed on the wall
clock until the assignment is in hand. Every assignment is checked here, and answers are compared.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tqdm import tqdm

from benchmarks.comparison import cactus_plots, print_report, print_speedups, speedup_plot
from benchmarks.daemon import running_daemon
from benchmarks.formulas import choose_files, read_literals, satisfies, shuffled, write_plain
from satfolio_client import Client


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="formulas; a manifest.csv there may give path, split and kind")
    parser.add_argument("--kissat", default="kissat", help="the Kissat 4.0.4 binary")
    parser.add_argument("--split", help="only this split of the manifest")
    parser.add_argument("--kind", help="only this kind of the manifest")
    parser.add_argument("--sample", type=int, help="only this many files, drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cutoff", type=float, default=10.0)
    parser.add_argument("--bundle", type=Path, help="default: the shipped one")
    parser.add_argument("--core", type=int, default=min(os.sched_getaffinity(0)), help="the core for everything")
    parser.add_argument("--results", type=Path, help="a JSON lines file to append to, and to resume from")
    parser.add_argument("--shuffle", action="store_true", help="permute variables, signs and clauses first")
    parser.add_argument("--speedup-plot", type=Path, metavar="FILE.svg", help="write each formula's speed-up by kind")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="write cactus plots by kind")
    parser.add_argument(
        "--kissat-takes", type=float, nargs=2, metavar=("LEAST", "MOST"), help="only formulas on which it does"
    )
    arguments = parser.parse_args()

    os.sched_setaffinity(0, {arguments.core})
    files = choose_files(arguments.folder, arguments.split, arguments.seed).items()
    kinds = dict([(name, kind) for name, kind in files if arguments.kind in (None, kind)][: arguments.sample])
    saved = arguments.results.read_text().splitlines() if arguments.results and arguments.results.exists() else []
    rows = {row["file"]: row for row in map(json.loads, saved) if row["cutoff"] == arguments.cutoff}
    flags = ["--workers", 1, *(["--bundle", arguments.bundle] if arguments.bundle else [])]
    with running_daemon(*flags) as daemon, Client(daemon.address) as client:
        client.solve([[1]])
        for name in tqdm([name for name in kinds if name not in rows], mininterval=0.2 if sys.stderr.isatty() else 30):
            rows[name] = {"file": name, "kind": kinds[name], "cutoff": arguments.cutoff}
            rows[name] |= _compare(arguments.folder / name, client, arguments)
            if arguments.results:
                with arguments.results.open("a") as file:
                    print(json.dumps(rows[name]), file=file)
    compared = [rows[name] for name in kinds if "satfolio" in rows[name]]
    if arguments.plot:
        arguments.plot.write_text(cactus_plots(compared, arguments.cutoff))
    if arguments.speedup_plot:
        arguments.speedup_plot.write_text(speedup_plot(compared, arguments.cutoff))
    print_speedups(compared, arguments.cutoff)
    return print_report(compared, arguments.cutoff)


def run_kissat(binary: str, path: Path, cutoff: float) -> tuple[str, float, list[int] | None]:
    started = time.perf_counter()
    with subprocess.Popen([binary, "-q", path], stdout=subprocess.PIPE) as process:
        try:
            output = process.communicate(timeout=cutoff)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            return "UNKNOWN", cutoff, None
        seconds = time.perf_counter() - started
    if process.returncode not in (10, 20):
        raise RuntimeError(f"Kissat exited with {process.returncode}")
    if process.returncode == 20:
        return "UNSAT", seconds, None
    return "SAT", seconds, [int(word) for word in output.split()[2:-1] if word != b"v"]


def run_satfolio(client: Client, path: Path, cutoff: float, cores: int = 1) -> tuple[dict, list[int] | None]:
    started = time.perf_counter()
    result = client.solve(path, timeout=cutoff, cores=cores)
    assignment, seconds = result.assignment, time.perf_counter() - started
    return {"status": result.status.name, "seconds": round(seconds, 5), "solver": result.solver}, assignment


def _compare(path: Path, client: Client, arguments: argparse.Namespace) -> dict:
    kissat, cutoff, wanted = arguments.kissat, arguments.cutoff, arguments.kissat_takes
    least, most = wanted or (0, cutoff)
    literals = shuffled(read_literals(path), arguments.seed) if arguments.shuffle else read_literals(path)
    with tempfile.NamedTemporaryFile(suffix=".cnf") as file:
        write_plain(literals, plain := Path(file.name))
        peer_status, peer_seconds, peer_assignment = run_kissat(kissat, plain, most)
        peer = {"kissat": {"status": peer_status, "seconds": round(peer_seconds, 5)}}
        if wanted and not least <= peer_seconds < most:
            return peer
        ours, assignment = run_satfolio(client, plain, cutoff)
    false_clause = any(not satisfies(literals, found) for found in (assignment, peer_assignment) if found is not None)
    return peer | {"satfolio": ours, "wrong": false_clause or {peer_status, ours["status"]} == {"SAT", "UNSAT"}}


if __name__ == "__main__":
    sys.exit(main())
