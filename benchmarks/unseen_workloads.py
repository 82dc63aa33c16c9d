"""Leaves each workload out of training in turn, and replays the portfolio on it against the recorded runs of Kissat."""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.comparison import geometric_mean, speedups
from benchmarks.workloads.__main__ import FORMULAS
from satfolio_models.bundle import read_bundle
from satfolio_models.evaluation.replay import Replay
from satfolio_models.training.neighbours import train
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.training.collection.tabulation import load_scenarios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="+", type=Path, help="the shipped bundle's members and groups are used")
    shipped = read_bundle(SHIPPED_BUNDLE).portfolio
    scenario = load_scenarios(parser.parse_args().scenarios, None)[0].with_solvers(shipped.solver_names)
    scenario = scenario.with_steps([step.name for step in shipped.steps])
    workload_of = {row["path"]: row["kind"] for row in FORMULAS}
    workloads = np.array([workload_of.get(name, "") for name in scenario.instances])
    kissat, means = scenario.solve_time[:, scenario.solver_names.index("kissat")], []
    print("| Left out | Formulas | Speed-up | Replays past a cap |\n|---|---|---|---|")
    for workload in sorted(set(workloads) - {""}):
        replay = Replay(train(scenario.rows(workloads != workload)), scenario)
        rows = np.flatnonzero((workloads == workload) & np.isfinite(kissat))
        outcomes = [replay.outcome(row) for row in rows]
        times = np.array([kissat[rows], [outcome.seconds for outcome in outcomes]])
        means.append(geometric_mean(speedups(times, scenario.cutoff)))
        print(f"| {workload} | {len(rows)} | {means[-1]:.2f}x | {sum(o.is_uncertain for o in outcomes)} |", flush=True)
    print(f"\nGeometric mean: {geometric_mean(means):.2f}x")


if __name__ == "__main__":
    main()
