"""What each solver adds: cross-validated PAR-2 when the portfolio may not use it, on the formulas that any solves."""

import argparse
from pathlib import Path

import numpy as np

from satfolio_models.evaluation.replay import Replay
from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_server.training.collection.tabulation import load_scenarios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", type=Path)
    scenario, _ = load_scenarios([parser.parse_args().scenario], None)
    train, folds = METHODS[DEFAULT_METHOD].load_trainer(), scenario.folds % 5
    portfolios = {fold: train(scenario.rows(folds != fold)) for fold in np.unique(folds)}
    print("| Without | Solved | PAR-2 |\n|---|---|---|")
    for absent in ["nobody", *scenario.solver_names]:
        others, times = scenario.with_solvers(set(scenario.solver_names) - {absent}), []
        for fold, portfolio in portfolios.items():
            replay = Replay(portfolio, others)
            times += [replay.outcome(row).seconds for row in np.flatnonzero((folds == fold) & scenario.solved.any(1))]
        print(f"| {absent} | {np.isfinite(times).sum()} | {np.minimum(times, 2 * scenario.cutoff).mean():.3f} s |")


if __name__ == "__main__":
    main()
