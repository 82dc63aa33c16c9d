"""`satfolio evaluate`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from satfolio_models.evaluation.cross_validation import Evaluation, Prepare, cross_validate
from satfolio_models.evaluation.wording import result_rows, verdict
from satfolio_models.files import replace_file
from satfolio_models.tables.loading import with_classes
from satfolio_models.tables.scenario import Scenario
from satfolio_server.cli.terminal import print_table, to_json, warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError
from satfolio_server.training.collection.tabulation import load_scenarios


def run(arguments: Namespace, settings: Settings) -> int:
    check_outputs(arguments)
    evaluation = evaluate(open_scenario(arguments.scenarios, arguments), arguments)
    if arguments.decisions:
        replace_file(arguments.decisions, to_json(evaluation.decisions).encode())
    if arguments.json:
        print(to_json(evaluation.summary()))
    else:
        print_summary(evaluation.summary())
    return 0


def check_outputs(arguments: Namespace) -> None:
    for option in ("out", "report", "decisions"):  # Before the work, not after it.
        if (path := getattr(arguments, option, None)) and (path.is_dir() or not path.parent.is_dir()):
            raise InputError(f"--{option} needs a file in a folder that exists, not {path}")


def open_scenario(folders: list[Path], arguments: Namespace) -> Scenario:
    scenario, warnings = load_scenarios(folders, arguments.cutoff)
    warn(warnings)
    scenario = with_classes(scenario, arguments.classes, arguments.labels)
    return scenario.with_solvers(arguments.solvers) if arguments.solvers else scenario


def evaluate(scenario: Scenario, arguments: Namespace, prepare: Prepare | None = None) -> Evaluation:
    evaluation = cross_validate(
        scenario,
        arguments.method,
        arguments.seed,
        lambda folds: tqdm(folds, unit="fold", leave=False, disable=None),
        prepare,
    )
    if arguments.report:
        from satfolio_models.evaluation.report import html_report

        replace_file(arguments.report, html_report(evaluation).encode())
    return evaluation


def print_summary(summary: dict[str, Any]) -> None:
    print_table(result_rows(summary))
    print(*verdict(summary), *(f"Warning: {warning}" for warning in summary["warnings"]), sep="\n")
