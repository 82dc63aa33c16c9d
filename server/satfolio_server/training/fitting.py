"""From recorded runs to a bundle, and to a cross-validated estimate of how good it is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from satfolio_models.bundle import Bundle, read_bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.cross_validation import Evaluation, Prepare, cross_validate
from satfolio_models.files import replace_file
from satfolio_models.methods import METHODS
from satfolio_models.tables.loading import with_classes, with_folds_by_group
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.bundling import save_bundle
from satfolio_server.training.collection.journal import FILE_NAME

QUICK_FOLDS = 5
"""For `train`: half of `evaluate`'s, which is enough to tell whether the portfolio is worth having."""


@dataclass(frozen=True)
class Trainer:
    """A training method with the user's choices."""

    method: str
    seed: int
    classes: str
    labels: Path | None
    instance_groups: Path | None
    report: Path | None
    progress: Callable[[list[int]], Iterable[int]] = iter
    """Wraps the loop over the folds."""

    def with_classes(self, scenario: Scenario) -> Scenario:
        return with_classes(scenario, self.classes, self.labels)

    def with_folds(self, scenario: Scenario, count: int) -> Scenario:
        """By the instance groups if there are any. Otherwise the scenario's own folds are merged into so many."""
        if self.instance_groups:
            return with_folds_by_group(scenario, self.instance_groups, count)
        return replace(scenario, folds=scenario.folds % count)

    def fit(self, scenario: Scenario, out: Path, borrowed: int = 0) -> Bundle:
        save_bundle(METHODS[self.method].load_trainer()(scenario, self.seed), scenario, out, borrowed)
        return read_bundle(out)

    def evaluate(self, scenario: Scenario, prepare: Prepare | None = None) -> Evaluation:
        """Also writes the report, if one is wanted."""
        evaluation = cross_validate(scenario, self.method, self.seed, self.progress, prepare)
        if self.report:
            from satfolio_models.evaluation.report import html_report  # matplotlib is slow to import.

            replace_file(self.report, html_report(evaluation).encode())
        return evaluation


def is_scenario(path: Path) -> bool:
    return any((path / name).exists() for name in (FILE_NAME, "algorithm_runs.arff", "runtimes.csv"))


def narrowed(scenario: Scenario, solvers: list[str] | None, groups: list[str] | None = None) -> Scenario:
    """With only these solvers and feature groups. None stands for all."""
    if groups:
        steps = {step.name: step for step in scenario.steps}
        for name in groups:
            if name not in steps:
                raise DataError(f"the scenario has no feature group {name!r}; it has {', '.join(steps)}")
            if absent := set(steps[name].requires) - set(groups):
                raise DataError(f"the feature group {name!r} needs {min(absent)!r} too")
        scenario = scenario.with_steps(groups)
    return scenario.with_solvers(solvers) if solvers else scenario
