"""Trains a bundle on a workload, and races it on fresh formulas against another bundle and the Kissat binary.

Everything runs on one core. The three take turns formula by formula, and are timed as in `versus_kissat`.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tqdm import tqdm

from benchmarks.comparison import par2
from benchmarks.daemon import SATFOLIO, running_daemon
from benchmarks.formulas import read_literals, satisfies, write_plain
from benchmarks.versus_kissat import run_kissat, run_satfolio
from satfolio_client import Client
from satfolio_models.bundle import read_bundle
from satfolio_models.evaluation.bootstrap import CONFIDENCE, paired_interval
from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_models.training.bundling import save_bundle
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.training.collection.tabulation import shipped_scenario


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path, help="the folder to train on")
    parser.add_argument("fresh", type=Path, help="the folder to test on")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the bundles, the runs and the results")
    parser.add_argument("--budget", default="15m")
    parser.add_argument("--reuse", action="store_true", help="race the bundle that an earlier call trained")
    parser.add_argument("--cutoff", type=float, default=10.0)
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--other", type=Path, default=SHIPPED_BUNDLE, help="the bundle to compare with")
    other.add_argument("--leave-out", nargs="+", metavar="FAMILY", help="compare with the shipped one less these")
    parser.add_argument("--kissat", default="kissat", help="the Kissat 4.0.4 binary")
    parser.add_argument("--core", type=int, default=min(os.sched_getaffinity(0)), help="the core for everything")
    arguments = parser.parse_args()

    os.sched_setaffinity(0, {arguments.core})
    arguments.out.mkdir(parents=True, exist_ok=True)
    bundles = {"own": arguments.out / "own.bundle", "other": arguments.other}
    if arguments.leave_out:
        bundles["other"] = arguments.out / "other.bundle"
        _train_without(arguments.leave_out, bundles["other"])
    if not arguments.reuse:
        _train(arguments, bundles["own"])
    rows = _race(arguments, bundles)
    (arguments.out / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return _report(rows, arguments.cutoff)


def _train_without(families: list[str], path: Path) -> None:
    shipped = read_bundle(SHIPPED_BUNDLE).portfolio
    scenario = shipped_scenario().with_solvers(shipped.solver_names).with_steps([step.name for step in shipped.steps])
    family_of = np.array([name.partition("/")[0] for name in scenario.instances])
    if unknown := set(families) - set(family_of):
        sys.exit(f"the shipped runs have no family {min(unknown)}")
    kept = scenario.rows(~np.isin(family_of, families))
    save_bundle(METHODS[DEFAULT_METHOD].load_trainer()(kept, 0), kept, path)
    print(f"{path}: the shipped bundle without {len(scenario) - len(kept)} formulas", flush=True)


def _train(arguments: argparse.Namespace, path: Path) -> None:
    """The command itself prints the share of core time that solvers and features had."""
    flags = ["--budget", arguments.budget, "--cutoff", str(arguments.cutoff), "--report", arguments.out / "report.html"]
    started = time.monotonic()
    subprocess.run([*SATFOLIO, "train", arguments.training, "--out", path, *flags], check=True)
    print(f"Training took {time.monotonic() - started:.0f} s of a budget of {arguments.budget}.\n", flush=True)


def _race(arguments: argparse.Namespace, bundles: dict[str, Path]) -> list[dict]:
    with contextlib.ExitStack() as stack:
        clients = {}
        for side, bundle in bundles.items():
            daemon = stack.enter_context(running_daemon("--workers", 1, "--bundle", bundle))
            clients[side] = stack.enter_context(Client(daemon.address))
            clients[side].solve([[1]])
        files = tqdm(sorted(arguments.fresh.iterdir()), mininterval=0.2 if sys.stderr.isatty() else 30)
        return [_race_on(path, clients, arguments.kissat, arguments.cutoff) for path in files]


def _race_on(path: Path, clients: dict[str, Client], kissat: str, cutoff: float) -> dict:
    literals = read_literals(path)
    with tempfile.NamedTemporaryFile(suffix=".cnf") as file:
        write_plain(literals, plain := Path(file.name))
        runs = {"kissat": run_kissat(kissat, plain, cutoff)}
        for side, client in clients.items():
            run, assignment = run_satfolio(client, plain, cutoff)
            runs[side] = run["status"], run["seconds"], assignment
    false_clause = any(found is not None and not satisfies(literals, found) for _, _, found in runs.values())
    wrong = false_clause or {"SAT", "UNSAT"} <= {status for status, _, _ in runs.values()}
    times = {side: {"status": status, "seconds": round(seconds, 5)} for side, (status, seconds, _) in runs.items()}
    return {"file": path.name, "cutoff": cutoff, **times, "wrong": wrong}


def _report(rows: list[dict], cutoff: float) -> int:
    """Returns whether any answer was wrong."""

    def penalised(side: str) -> np.ndarray:
        return np.array([par2(row[side], cutoff) for row in rows])

    own = penalised("own")
    print(f"| Of {len(rows)} | Solved | PAR-2 | Ratio to own | Less own, {CONFIDENCE:.0%} interval |")
    print("|---|---|---|---|---|")
    for side in ("own", "other", "kissat"):
        times = penalised(side)
        interval = side != "own" and paired_interval(times - own)
        cells = [side, (times <= cutoff).sum(), f"{times.mean():.3f} s", f"{times.mean() / own.mean():.2f}x"]
        print("|", *(f"{cell} |" for cell in cells), "{:+.3f} to {:+.3f} s |".format(*interval) if interval else "|")
    wrong = [row["file"] for row in rows if row["wrong"]]
    print(f"\nWrong answers: {len(wrong)}", *wrong, sep="\n  ")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
