"""Solves the files of a `versus_kissat` run again with several cores each, and compares PAR-2 with that run's."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.comparison import par2
from benchmarks.daemon import running_daemon
from benchmarks.formulas import read_literals, satisfies, write_plain
from benchmarks.versus_kissat import run_satfolio
from satfolio_client import Client


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path, help="of `versus_kissat` on that folder")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--out", type=Path, help="a JSON lines file for the new times")
    arguments = parser.parse_args()
    rows, wrong = list(map(json.loads, arguments.results.read_text().splitlines())), 0
    with running_daemon("--workers", arguments.cores) as daemon, Client(daemon.address) as client:
        client.solve([[1]])
        for row in tqdm(rows, mininterval=0.2 if sys.stderr.isatty() else 30):
            literals = read_literals(arguments.folder / row["file"])
            with tempfile.NamedTemporaryFile(suffix=".cnf") as file:
                write_plain(literals, plain := Path(file.name))
                row["several"], assignment = run_satfolio(client, plain, row["cutoff"], arguments.cores)
            wrong += {row[side]["status"] for side in ("kissat", "satfolio", "several")} >= {"SAT", "UNSAT"}
            wrong += assignment is not None and not satisfies(literals, assignment)
    if arguments.out:
        arguments.out.write_text("".join(json.dumps({"file": r["file"]} | r["several"]) + "\n" for r in rows))
    times = np.array([[par2(row[side], row["cutoff"]) for row in rows] for side in ("satfolio", "several")])
    solved = times < 2 * np.array([row["cutoff"] for row in rows])
    print(f"Solved with one core and with {arguments.cores}: {solved.sum(1)}. Wrong answers: {wrong}")
    for name, chosen in (("where either solves", times[:, solved.any(0)]), ("over all", times)):
        one, several = chosen.mean(1)
        print(f"PAR-2 {name}: {one:.3f} s, {several:.3f} s, {one / several:.2f}x")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
