"""Opens a scenario in either form, and gives it the classes and folds that the user asks for."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.errors import DataError
from satfolio_models.tables.aslib_reader import read_aslib
from satfolio_models.tables.matching import check_coverage, warn
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus
from satfolio_models.tables.spreadsheet import read_sheet

_UNSOLVED = frozenset({"timeout", "time out", "to", "t/o", "memout", "mo", "crash", "error"})
_SUMMARY_ROWS = ("total", "sum", "mean", "average", "median")
_NO_LABEL = ("", "?", "NA", "N/A", "#N/A")


def load_scenario(folder: Path, cutoff: float | None = None) -> Scenario:
    if (folder / "runtimes.csv").exists() and not (folder / "description.txt").exists():
        if cutoff is None:
            raise DataError("runtimes.csv does not say when runs were stopped; give --cutoff")
        return _read_plain_tables(folder, cutoff)
    if cutoff is not None:
        raise DataError("--cutoff is for runtimes.csv; an ASlib scenario states its own")
    return read_aslib(folder)


def with_classes(scenario: Scenario, basis: str, labels_file: Path | None) -> Scenario:
    """`basis` is answers, labels, both or none."""
    if basis == "answers" and not any(scenario.answers):
        raise DataError("--classes answers needs a scenario that says which formulas are satisfiable")
    parts = [scenario.answers] if basis in ("answers", "both") and any(scenario.answers) else []
    if labels_file and basis in ("labels", "both"):
        labels = read_labels(labels_file)
        check_coverage(labels_file, labels, scenario.instances)
        parts.append(np.array([labels.get(instance, "") for instance in scenario.instances], object))
    elif labels_file:
        warn(f"{labels_file} is not used with --classes {basis}")
    elif basis == "labels":
        raise DataError("--classes labels needs --labels")
    names = ([part[row] for part in parts] for row in range(len(scenario)))
    return replace(scenario, classes=np.array([" ".join(name) if all(name) else "" for name in names], object))


def with_folds_by_group(scenario: Scenario, groups_file: Path, folds: int) -> Scenario:
    """Keeps each group within one fold, so that no formula is tested on a model that has seen its close relatives.

    The largest group goes first, each to the fold that is then smallest. An instance without a group is one of its own.
    """
    listed = read_labels(groups_file)
    check_coverage(groups_file, listed, scenario.instances)
    groups = [listed.get(instance, row) for row, instance in enumerate(scenario.instances)]
    if len(sizes := Counter(groups)) < 2:
        raise DataError(f"{groups_file} puts all instances in one group, and cross-validation needs at least two")
    fold_sizes, fold_of = [0] * folds, {}
    for group, size in sizes.most_common():
        fold_of[group] = fold_sizes.index(min(fold_sizes))
        fold_sizes[fold_of[group]] += size
    return replace(scenario, folds=np.array([1 + fold_of[group] for group in groups]))


def read_labels(path: Path) -> dict[str, str]:
    """From a table of instances, each with one label or group."""
    sheet = read_sheet(path)
    if len(sheet.columns) > 1:
        warn(f"{path} has several columns, and the labels are taken from {sheet.columns[0]!r}")
    return {instance: cells[0] for instance, cells in sheet.rows.items() if cells[0] not in _NO_LABEL}


def _read_plain_tables(folder: Path, cutoff: float) -> Scenario:
    runs, features = read_sheet(folder / "runtimes.csv"), read_sheet(folder / "features.csv")
    for one, other in ((runs, features), (features, runs)):
        if absent := next((instance for instance in one.rows if instance not in other.rows), None):
            raise DataError(f"{one.path}: line {one.lines[absent]}: {absent!r} is not in {other.path.name}")
    if total := next((instance for instance in runs.rows if instance.lower() in _SUMMARY_ROWS), None):
        warn(f"{runs.path}: line {runs.lines[total]} looks like a summary, but {total!r} is read as an instance")
    for sheet in (runs, features):
        for column, name in enumerate(sheet.columns):
            if not any(cells[column] for cells in sheet.rows.values()):
                warn(f"{sheet.path}: the column {name!r} is empty")
    solvers, step = tuple(map(SolverFacts, runs.columns)), FeatureStep("features", tuple(features.columns))
    scenario = Scenario.blank(folder.resolve().name, cutoff, sorted(runs.rows), solvers, (step,), resumes=False)
    times = runs.numbers(_UNSOLVED)[np.argsort(list(runs.rows))]
    solved = (times >= 0) & (times < cutoff)
    scenario.runtime[:] = np.where(solved, times, cutoff)
    scenario.run_status[:] = np.where(solved, RunStatus.OK, RunStatus.TIMEOUT)
    scenario.values[:] = features.numbers()[np.argsort(list(features.rows))]
    scenario.values[np.isinf(scenario.values)] = np.nan
    scenario.step_status[:] = StepStatus.OK
    return scenario
