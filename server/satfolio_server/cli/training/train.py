"""`satfolio train`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from satfolio_server.catalog.features import groups_named
from satfolio_server.cli.training.evaluate import check_outputs, open_scenario
from satfolio_server.cli.training.summary import FOLDS, fit_and_save, print_judgement
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, SettingsError


def run(arguments: Namespace, settings: Settings) -> int:
    check_outputs(arguments)
    if arguments.budget:
        if scenario_folder := next(filter(_is_scenario, arguments.paths), None):
            raise SettingsError(f"{scenario_folder} is a scenario, which needs no --budget; give formulas instead")
        from satfolio_server.cli.training.train_on_formulas import train_on_formulas

        return train_on_formulas(arguments, settings)
    for folder in arguments.paths:
        if folder.exists() and not _is_scenario(folder) and not (folder / "description.txt").exists():
            raise InputError(f"{folder} is not an ASlib scenario. To train on formulas, give a --budget such as 30m")
    if arguments.runs or arguments.scheduler:
        raise SettingsError("--runs and --scheduler are for training on formulas, with --budget")
    scenario = open_scenario(arguments.paths, arguments)
    if arguments.groups != "all":
        scenario = scenario.with_steps([group.name for group in groups_named(arguments.groups)])
    fit_and_save(scenario, arguments)
    print_judgement(replace(scenario, folds=scenario.folds % FOLDS), arguments)
    return 0


def _is_scenario(path: Path) -> bool:
    return any((path / name).exists() for name in ("journal.jsonl", "algorithm_runs.arff", "runtimes.csv"))
