"""Redoes the two tables of Xu, Hoos and Leyton-Brown's slides on hierarchical hardness models.

For each distribution, `--collect` generates formulas and measures them. The tables come from ten-fold
cross-validation on the recorded scenarios. Runtimes are decimal logarithms; stopped runs are left out of the errors.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.daemon import SATFOLIO
from satfolio_models.hardness.classifier import fit_classifier
from satfolio_models.hardness.fitting import LogRuntimes, fit_hardness
from satfolio_models.hardness.model import Scaler
from satfolio_models.tables.scenario import Scenario, StepStatus
from satfolio_server.training.collection.tabulation import load_scenarios
from satfolio_server.training.generators import FAMILIES

MODELS = ("Oracular", "Unconditional", "Hierarchical", "Wrong class")


def collect(family: str, count: int, out: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, family)
        subprocess.run([*SATFOLIO, "generate", family, "--count", str(count), "--out", folder], check=True)
        subprocess.run([*SATFOLIO, "collect", folder, "--out", out, "--solvers", "kissat,glucose"], check=True)


def cross_validate(scenario: Scenario) -> tuple[np.ndarray, np.ndarray]:
    """Whether each formula is classified correctly, and predictions by model, formula and solver."""
    classes = (scenario.answers == "UNSAT").astype(int)
    correct, predictions = np.zeros(len(scenario), bool), np.zeros((len(MODELS), *scenario.runtime.shape))
    for fold in np.unique(scenario.folds):
        known, new = scenario.folds != fold, scenario.folds == fold
        scaled = Scaler.fit(scenario.values[known]).scale(scenario.values)
        runs = LogRuntimes.of(scenario.rows(known))
        hierarchical, flat = (
            fit_hardness(scaled[known], runs, labels, fit_classifier(scaled[known], labels))
            for labels in (classes[known], 0 * classes[known])
        )
        correct[new] = hierarchical.class_probabilities(scaled[new]).argmax(1) == classes[new]
        by_class, rows = hierarchical.predict_by_class(scaled[new]), np.arange(new.sum())
        own, other = by_class[rows, :, classes[new]], by_class[rows, :, 1 - classes[new]]
        predictions[:, new] = own, flat.predict(scaled[new]), hierarchical.predict(scaled[new]), other
    return correct, predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=Path, default=Path("scenarios"))
    parser.add_argument("--collect", type=int, metavar="COUNT", help="first measure what is missing of so many")
    arguments = parser.parse_args()
    accuracy = ["| Distribution | Formulas | SAT | UNSAT | Overall | Solved by a probe | Overall, on the others |"]
    errors = ["| Distribution | Solver | " + " | ".join(MODELS) + " |"]
    for family in FAMILIES:
        if arguments.collect:
            collect(family, arguments.collect, arguments.scenarios / family)
        scenario, _ = load_scenarios([arguments.scenarios / family], None)
        scenario = scenario.rows(scenario.answers != "")
        correct, predictions = cross_validate(scenario)
        probed, is_sat = (scenario.step_status == StepStatus.PRESOLVED).any(1), scenario.answers == "SAT"
        shares = [correct[is_sat], correct[~is_sat], correct, probed, correct[~probed]]
        accuracy.append(f"| {family} | {len(scenario)} | " + " | ".join(f"{s.mean():.3f}" for s in shares) + " |")
        squares = np.square(predictions - LogRuntimes.of(scenario).observed).mean(1, where=scenario.solved)
        for solver, row in zip(scenario.solver_names, np.sqrt(squares).T, strict=True):
            errors.append(f"| {family} | {solver} | " + " | ".join(f"{error:.3f}" for error in row) + " |")
    for header, *rows in (accuracy, errors):
        print(header, "|---" * (header.count("|") - 1) + "|", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
