"""`satfolio train --budget`: from formulas to a bundle, within the time given."""

import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil

from satfolio_models.bundle import read_bundle
from satfolio_models.tables.loading import with_classes
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.borrowing import borrowed_count
from satfolio_models.training.workload import Recipe, tried_enough
from satfolio_server.cli.training.collecting import (
    check_any_was_read,
    print_tally,
    progress_bar,
    run_showing,
    say,
    spec_from,
)
from satfolio_server.cli.training.summary import FOLDS, fit_and_save, print_judgement
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.errors import InputError
from satfolio_server.formula.folders import formula_files
from satfolio_server.training.collection.budget import sample, spend
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.journal import Journal
from satfolio_server.training.collection.tabulation import shipped_scenario, tabulate

_FIXED_SECONDS, _SECONDS_A_FORMULA = 12, 0.04
"""What training, cross-validation and the report take, with room for a slower machine."""
_MOST_RESERVED_SHARE = 0.5


def train_on_formulas(arguments: Namespace, settings: Settings) -> int:
    deadline = time.monotonic() + arguments.budget - _age_of_process()
    folder = arguments.runs or arguments.out.with_name(arguments.out.name + ".runs")
    files = formula_files(arguments.paths, filter(None, (folder, arguments.out, arguments.report)))
    spec, adviser = spec_from(arguments, folder, settings), read_bundle(SHIPPED_BUNDLE).portfolio
    if not any(solver.always_answers for solver in spec.solvers):
        raise InputError("--solvers needs a complete solver, such as kissat")
    shipped, chosen = shipped_scenario(), sample(files, arguments.seed)
    with Journal(folder) as journal:
        collection, own = Collection(spec, journal, say), max(len(chosen), len(journal.formulas))
        borrowed = 0 if arguments.no_shipped_runs else borrowed_count(own // 2, len(shipped))
        reserve = min(_FIXED_SECONDS + _SECONDS_A_FORMULA * (own + borrowed), _MOST_RESERVED_SHARE * arguments.budget)
        with progress_bar(total=arguments.budget, bar_format="{percentage:3.0f}%|{bar:20}| {desc}") as bar:

            def show() -> None:
                left, runs = max(0, deadline - time.monotonic()), collection.tally.runs
                bar.desc = f"{bar.format_interval(left)} left, {len(journal.formulas)} formulas, {runs} new runs"
                bar.update(max(0, arguments.budget - left - bar.n))

            run_showing(spend(collection, chosen, settings, deadline - reserve, adviser), show)
    scenario = _own_scenario(collection, files, arguments)
    lender = shipped.rows(~np.isin(shipped.digests, scenario.digests))
    proven = scenario.solver_names if arguments.solvers else adviser.solver_names
    _train(scenario, Recipe(None if arguments.no_shipped_runs else lender, proven), arguments, deadline)
    return 0


def _age_of_process() -> float:
    """Imports take a second or so. The cap is for clocks that have been set since."""
    return min(max(0.0, time.time() - psutil.Process().create_time()), 5)


def _own_scenario(collection: Collection, files: list[Path], arguments: Namespace) -> Scenario:
    journal, spec, tally = collection.journal, collection.spec, collection.tally
    check_any_was_read(tally, len(files))
    if not journal.formulas:
        raise InputError("the budget ended before any formula was measured; give a longer one")
    measured = tabulate(journal, spec.folder.resolve().name).with_solvers([solver.name for solver in spec.solvers])
    scenario = measured.with_steps([group.name for group in spec.groups]).rows(tried_enough(measured))
    print_tally(spec.folder, tally, len(files))
    print(
        f"Of the {len(measured)} formulas measured so far, {measured.solved.any(1).sum()} are solved, "
        f"and {len(measured) - len(scenario)} are left out for having had too little time."
    )
    if not scenario.solved.any():
        raise InputError("no formula was solved, so there is nothing to learn; give a longer --budget or --cutoff")
    return with_classes(scenario, arguments.classes, arguments.labels)


def _train(scenario: Scenario, recipe: Recipe, arguments: Namespace, deadline: float) -> None:
    started, prepared = time.monotonic(), recipe.prepare(scenario)
    fit_and_save(prepared, arguments, borrowed=len(prepared) - len(scenario))
    affordable = int((deadline - time.monotonic()) / (time.monotonic() - started)) - 1
    folds = np.argsort(np.argsort(scenario.digests)) % min(max(affordable, 2), FOLDS)
    print_judgement(replace(scenario, folds=folds), arguments, recipe.prepare)
