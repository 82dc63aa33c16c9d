"""`satfolio train`."""

import time
from argparse import Namespace
from pathlib import Path

from satfolio_models.bundle import Bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.cross_validation import TOO_FEW_FORMULAS, Prepare
from satfolio_models.evaluation.wording import describe_presolvers
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.workload import tried_enough
from satfolio_server.cli.options import refuse_flags
from satfolio_server.cli.terminal import warn
from satfolio_server.cli.training.arguments import MEASURING_SETTINGS
from satfolio_server.cli.training.collecting import print_tally, progress_bar, run_showing, say, spec_from
from satfolio_server.cli.training.summary import print_summary, trainer_from
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError, SettingsError
from satfolio_server.formula.folders import formula_files
from satfolio_server.training.budgeted import BudgetedTraining, measured_by
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.journal import Journal
from satfolio_server.training.collection.tabulation import load_scenarios
from satfolio_server.training.fitting import QUICK_FOLDS, Trainer, is_scenario, narrowed


def run(arguments: Namespace, settings: Settings) -> int:
    trainer = trainer_from(arguments)
    if arguments.budget:
        _train_on_formulas(arguments, trainer, settings)
    else:
        _train_on_scenarios(arguments, trainer)
    return 0


def _train_on_scenarios(arguments: Namespace, trainer: Trainer) -> None:
    for folder in arguments.paths:
        if folder.exists() and not is_scenario(folder) and not (folder / "description.txt").exists():
            raise InputError(f"{folder} is not an ASlib scenario. To train on formulas, give a --budget such as 30m")
    for_measuring = ["runs", "scheduler", "relaxed", "no_shipped_runs", "config", *MEASURING_SETTINGS]
    refuse_flags(arguments, for_measuring, "has no effect on a scenario: it is for training on formulas, with --budget")
    scenario, warnings = load_scenarios(arguments.paths, arguments.cutoff)
    warn(warnings)
    scenario = trainer.with_classes(narrowed(scenario, arguments.solvers, arguments.groups))
    in_folds = trainer.with_folds(scenario, QUICK_FOLDS)
    _print_bundle(trainer.fit(scenario, arguments.out), arguments.out)
    _print_evaluation(trainer, in_folds)


def _train_on_formulas(arguments: Namespace, trainer: Trainer, settings: Settings) -> None:
    if scenario_folder := next(filter(is_scenario, arguments.paths), None):
        raise SettingsError(f"{scenario_folder} is a scenario, which needs no --budget; give formulas instead")
    training = BudgetedTraining(arguments.budget, trainer, settings, borrows=not arguments.no_shipped_runs)
    folder = arguments.runs or arguments.out.with_name(arguments.out.name + ".runs")
    others = folder, arguments.out, arguments.report, arguments.labels, arguments.instance_groups
    files = formula_files(arguments.paths, filter(None, others))
    spec = spec_from(arguments, folder, training.members(arguments.solvers, everything=arguments.solvers == []))
    bar_format = "{percentage:3.0f}%|{bar:20}| {desc}"
    with Journal(folder) as journal, progress_bar(total=arguments.budget, bar_format=bar_format) as bar:
        collection = Collection(spec, journal, say)

        def show() -> None:
            left, runs = max(0, training.deadline - time.monotonic()), collection.tally.runs
            bar.desc = f"{bar.format_interval(left)} left, {len(journal.formulas)} formulas, {runs} new runs"
            bar.update(max(0, arguments.budget - left - bar.n))

        run_showing(training.measure(collection, files), show)
    print_tally(folder, collection.tally, len(files))
    measured = measured_by(collection)
    print(
        f"Of the {len(measured)} formulas measured so far, {measured.solved.any(1).sum()} are solved, "
        f"and {(~tried_enough(measured)).sum()} are left out for having had too little time."
    )
    trained = training.train(measured, arguments.out, keeps_all_members=bool(arguments.solvers))
    _print_bundle(trained.bundle, arguments.out)
    _print_evaluation(trainer, trained.scenario, trained.recipe.prepare)


def _print_bundle(bundle: Bundle, path: Path) -> None:
    portfolio, borrowed = bundle.portfolio, bundle.trained_on["borrowed"]
    formulas = f"{len(bundle.trained_on['formulas']) - borrowed} formulas"
    formulas += f" and {borrowed} of the shipped ones" if borrowed else ""
    print(f"{path}: bundle {bundle.digest[:12]}, trained on {formulas}")
    print(f"Presolvers: {describe_presolvers(portfolio.presolvers)}. Backup: {portfolio.backups[0]}.\n")


def _print_evaluation(trainer: Trainer, scenario: Scenario, prepare: Prepare | None = None) -> None:
    try:
        evaluation = trainer.evaluate(scenario, prepare)
    except DataError as error:
        print(f"Warning: there is no cross-validation or report: {error}.", TOO_FEW_FORMULAS, sep="\n")
        return
    print_summary(evaluation.summary())
    print(evaluation.advice())
