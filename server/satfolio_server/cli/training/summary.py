"""What training on a scenario and training on formulas share."""

from argparse import Namespace

from satfolio_models.bundle import read_bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.cross_validation import Prepare
from satfolio_models.evaluation.wording import describe_presolvers
from satfolio_models.methods import METHODS
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.bundling import save_bundle
from satfolio_server.cli.training.evaluate import evaluate, print_summary

FOLDS = 5
"""Half of `evaluate`'s, which is enough to tell whether the portfolio is worth having."""


def fit_and_save(scenario: Scenario, arguments: Namespace, borrowed: int = 0) -> None:
    portfolio = METHODS[arguments.method].load_trainer()(scenario, arguments.seed)
    save_bundle(portfolio, scenario, arguments.out, borrowed)
    formulas = f"{len(scenario) - borrowed} formulas" + (f" and {borrowed} of the shipped ones" if borrowed else "")
    print(f"{arguments.out}: bundle {read_bundle(arguments.out).digest[:12]}, trained on {formulas}")
    print(f"Presolvers: {describe_presolvers(portfolio.presolvers)}. Backup: {portfolio.backups[0]}.\n")


def print_judgement(scenario: Scenario, arguments: Namespace, prepare: Prepare | None = None) -> None:
    try:
        print_summary(evaluate(scenario, arguments, prepare).summary())
    except DataError as error:
        print(f"Warning: there are too few formulas to tell how good the bundle is: {error}.")
