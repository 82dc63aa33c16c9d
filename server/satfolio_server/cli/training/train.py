"""`satfolio train`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from satfolio_server.cli.training.evaluate import check_outputs, open_scenario
from satfolio_server.cli.training.summary import FOLDS, fit_and_save, print_judgement
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, SettingsError
from satfolio_server.features.catalog import groups_named


def run(arguments: Namespace, settings: Settings) -> int:
    check_outputs(arguments)
    folder, *others = arguments.paths
    if arguments.budget:
        if scenario_folder := next(filter(_is_scenario, arguments.paths), None):
            raise SettingsError(f"{scenario_folder} is a scenario, which needs no --budget; give formulas instead")
        from satfolio_server.cli.training.train_on_formulas import train_on_formulas

        return train_on_formulas(arguments, settings)
    if others or (folder.exists() and not _is_scenario(folder) and not (folder / "description.txt").exists()):
        raise InputError(f"{folder} is not an ASlib scenario. To train on formulas, give a --budget such as 30m")
    if arguments.runs or arguments.scheduler:
        raise SettingsError("--runs and --scheduler are for training on formulas, with --budget")
    scenario = open_scenario(folder, arguments)
    if arguments.groups != "all":
        scenario = scenario.with_steps([group.name for group in groups_named(arguments.groups)])
    fit_and_save(scenario, arguments)
    print_judgement(replace(scenario, folds=scenario.folds % FOLDS), arguments)
    return 0


def _is_scenario(path: Path) -> bool:
    return (path / "algorithm_runs.arff").exists() or (path / "runtimes.csv").exists()
