"""Cross-validates a method on ASlib scenarios through `satfolio evaluate`, and times fitting and deciding."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.daemon import SATFOLIO
from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_models.policy import next_action
from satfolio_models.state import SearchState
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus


def closed_gap(folder: Path, method: str, seed: int, scorer: Path | None) -> float:
    with tempfile.NamedTemporaryFile(suffix=".json") as decisions:
        flags = ["--method", method, "--seed", str(seed), "--json", "--decisions", decisions.name]
        output = subprocess.check_output([*SATFOLIO, "evaluate", folder, *flags])
        if scorer:
            output = subprocess.check_output([sys.executable, scorer, folder, decisions.name])
    return json.loads(output)["closed_gap"]


def time_method(method: str, rows: int = 1000, solvers: int = 30, features: int = 100) -> None:
    random, step = np.random.default_rng(0), FeatureStep("all", tuple(f"f{n}" for n in range(features)))
    facts = tuple(SolverFacts(f"s{n}") for n in range(solvers))
    scenario = Scenario.blank("timing", 100.0, list(map(str, range(rows + 200))), facts, (step,), resumes=True)
    scenario.values[:], scenario.step_status[:] = random.normal(size=scenario.values.shape), StepStatus.OK
    logs = (
        2.5
        + scenario.values[:, :5] @ random.normal(0, 0.4, (5, solvers))
        + random.normal(0, 0.3, (len(scenario), solvers))
    )
    scenario.runtime[:] = np.minimum(10**logs, 100)
    scenario.run_status[:] = np.where(logs < 2, RunStatus.OK, RunStatus.TIMEOUT)
    train, started = METHODS[method].load_trainer(), time.process_time()
    portfolio = train(scenario.rows(np.arange(rows)))
    print(f"Fitting {rows} formulas by {solvers} solvers: {time.process_time() - started:.2f} s of CPU time")
    times = []
    for values in scenario.values[rows:]:
        state = SearchState({solver.name: solver for solver in facts}, 100.0, measured={"all": values})
        state.reached.update({presolver.name: presolver.seconds for presolver in portfolio.presolvers})
        started = time.process_time()
        next_action(portfolio, state)
        times.append(1000 * (time.process_time() - started))
    print(f"A decision: {np.median(times):.2f} ms, and {np.quantile(times, 0.95):.2f} ms at the 95th percentile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", type=Path)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--scorer", type=Path, help="a script that scores SCENARIO DECISIONS.json independently")
    arguments = parser.parse_args()
    time_method(arguments.method)
    means = []
    for folder in arguments.scenarios:
        started = time.perf_counter()
        gaps = [closed_gap(folder, arguments.method, seed, arguments.scorer) for seed in range(arguments.seeds)]
        means.append(np.mean(gaps))
        seconds = (time.perf_counter() - started) / arguments.seeds
        print(f"{folder.name}: closed gap {means[-1]:.3f} {np.round(gaps, 3)}, {seconds:.0f} s a seed", flush=True)
    if means:
        print(f"Mean: {np.mean(means):.3f}")


if __name__ == "__main__":
    main()
