"""Has Lean check the daemon's LRAT proofs, compares the two checkers on damaged proofs, and times checking."""

import argparse
import io
import itertools
import json
import statistics
import sys
import tempfile
import time
from argparse import Namespace
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.checking.checkers import lean_accepts, we_accept
from benchmarks.checking.mutations import as_text, mutated
from benchmarks.daemon import Daemon, running_daemon
from benchmarks.formulas import choose_files, read_literals, write_plain
from benchmarks.random_tester.circuits import circuit_formula
from benchmarks.random_tester.lrat import parse_lrat
from satfolio_client import Client, Status

_PROVERS = (None, "kissat", "cadical", "glucose", "lookahead")
_MUTATIONS_PER_PROOF = 100
_TIMEOUT, _QUICK = 120, 0.3
_LARGEST_FILE = 100_000


def proofs(daemon: Daemon, client: Client, arguments: Namespace, folder: Path) -> bool:
    """Of formulas that are quickly refuted: in turn from the portfolio and each prover, as text and in binary."""
    paths, provers = [], Counter()
    for file in (arguments.formulas / name for name in choose_files(arguments.formulas)):
        if file.stat().st_size > _LARGEST_FILE or client.solve(file, _QUICK).status is not Status.UNSAT:
            continue
        path, format = folder / str(len(paths)), "binary-lrat" if len(paths) % 2 else "lrat"
        for solver in dict.fromkeys((_PROVERS[len(paths) % len(_PROVERS)], None)):
            result = client.solve(file, 2 * _QUICK, proof=path.with_suffix(".lrat"), proof_format=format, solver=solver)
            if result.status is Status.UNSAT:
                break
        if result.status is Status.UNSAT:
            write_plain(read_literals(file), path.with_suffix(".cnf"))
            paths.append(path)
            provers[result.solver] += 1
        if len(paths) == arguments.count:
            break
    by_lean, by_us = sum(lean_accepts(arguments.lean, paths)), sum(map(we_accept, paths))
    print(f"Of {len(paths)} proofs, Lean accepts {by_lean} and our checker {by_us}. From {dict(provers)}")
    return by_lean == by_us == arguments.count


def mutations(daemon: Daemon, client: Client, arguments: Namespace, folder: Path) -> bool:
    random, paths = Random(0), []
    for solver in itertools.cycle(_PROVERS):
        clauses, proof = circuit_formula(random), io.BytesIO()
        client.solve(clauses, proof=proof, proof_format="lrat", solver=solver)
        steps = parse_lrat(proof.getvalue(), is_binary=False)
        for _ in range(_MUTATIONS_PER_PROOF if 20 <= len(steps) <= 1000 else 0):
            damaged_clauses, damaged_steps = mutated(random, clauses, steps)
            paths.append(path := folder / str(len(paths)))
            literals = [literal for clause in damaged_clauses for literal in (*clause, 0)]
            write_plain(np.array(literals, np.int32), path.with_suffix(".cnf"))
            path.with_suffix(".lrat").write_bytes(as_text(damaged_steps))
        if len(paths) >= arguments.count * _MUTATIONS_PER_PROOF:
            break
    tally = Counter(zip(lean_accepts(arguments.lean, paths), map(we_accept, paths), strict=True))
    print(f"Of {len(paths)} mutations, both reject {tally[False, False]} and both accept {tally[True, True]}.")
    print(f"Only ours rejects {tally[True, False]}, and only Lean rejects {tally[False, True]}.")
    return not tally[False, True]


def cost(daemon: Daemon, client: Client, arguments: Namespace, folder: Path) -> bool:
    """In processor time, on the formulas that a results file of `versus_kissat` gives as refuted in 0.2 to 4 s."""
    earlier = map(json.loads, arguments.results.read_text().splitlines())
    names = [r["file"] for r in earlier if r["satfolio"]["status"] == "UNSAT" and 0.2 < r["satfolio"]["seconds"] < 4]
    path, rows = folder / "timed", []
    print("| Formula | Plain | With --check | With LRAT | Checking that |\n|---|---|---|---|---|")
    for name in sorted(Random(0).sample(names, min(len(names), arguments.count))):
        write_plain(read_literals(arguments.formulas / name), formula := path.with_suffix(".cnf"))
        ways = {}, {"check": True}, {"proof": path.with_suffix(".lrat"), "proof_format": "binary-lrat"}
        results, seconds = [], []
        for options in ways:
            before = daemon.cpu_seconds()
            results.append(client.solve(formula, _TIMEOUT, **options))
            seconds.append(daemon.cpu_seconds() - before)
        is_proved = results[-1].status is Status.UNSAT
        if is_proved and not we_accept(path):  # This also loads the kernels.
            return False
        before = time.process_time()
        rows.append([*seconds, is_proved and we_accept(path) and time.process_time() - before])
        cells = " | ".join(f"{s:.2f} s, {r.solver or 'no answer'}" for s, r in zip(seconds, results, strict=True))
        print(f"| {name} | {cells} | {rows[-1][-1]:.3f} s |", flush=True)
    overheads, shares = [row[1] / row[0] for row in rows], [row[3] / row[2] for row in rows if row[3]]
    print(
        f"--check over plain: {statistics.geometric_mean(overheads):.2f}x, median {statistics.median(overheads):.2f}x"
    )
    print(f"Checking LRAT over solving with it: median {statistics.median(shares):.3f}, at most {max(shares):.3f}")
    return True


def main() -> int:
    parts = {part.__name__: part for part in (proofs, mutations, cost)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.checking", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("formulas", type=Path, nargs="?", help="a folder, for proofs and cost")
    parser.add_argument("--lean", default="lean")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results/test.jsonl"), help="for cost")
    parser.add_argument("--count", type=int, default=100, help="of proofs; each is mutated a hundred times")
    arguments = parser.parse_args()
    if not arguments.formulas and arguments.part != "mutations":
        parser.error(f"{arguments.part} needs a folder of formulas")
    with (
        running_daemon("--workers", 1) as daemon,
        Client(daemon.address) as client,
        tempfile.TemporaryDirectory() as at,
    ):
        return int(not parts[arguments.part](daemon, client, arguments, Path(at)))


if __name__ == "__main__":
    sys.exit(main())
