"""`satfolio train`."""

from argparse import Namespace
from dataclasses import replace

from satfolio_models.bundle import read_bundle
from satfolio_models.errors import DataError
from satfolio_models.methods import METHODS
from satfolio_models.training.bundling import save_bundle
from satfolio_server.cli.evaluate import evaluate, open_scenario, print_summary
from satfolio_server.settings import Settings

_FOLDS = 5
"""Half of `evaluate`'s, which is enough to tell whether the portfolio is worth having."""


def run(arguments: Namespace, settings: Settings) -> int:
    scenario = open_scenario(arguments)
    portfolio = METHODS[arguments.method].load_trainer()(scenario, arguments.seed)
    save_bundle(portfolio, scenario, arguments.out)
    presolvers = ", ".join(f"{run.solver} for {run.until:.3g} s" for run in portfolio.presolvers)
    print(f"{arguments.out}: bundle {read_bundle(arguments.out).digest[:12]}, trained on {len(scenario)} formulas")
    print(f"Presolvers: {presolvers or 'none'}. Backup: {portfolio.backups[0]}.\n")
    try:
        print_summary(evaluate(replace(scenario, folds=scenario.folds % _FOLDS), arguments).summary())
    except DataError as error:
        print(f"Warning: there are too few formulas to tell how good the bundle is: {error}.")
    return 0
