"""`satfolio train`."""

from argparse import Namespace

from satfolio_models.bundle import read_bundle
from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_models.tables.aslib_reader import read_aslib
from satfolio_models.training.bundling import save_bundle
from satfolio_server.settings import Settings


def run(arguments: Namespace, settings: Settings) -> int:
    scenario = read_aslib(arguments.scenario)
    portfolio = METHODS[DEFAULT_METHOD].load_trainer()(scenario)
    save_bundle(portfolio, scenario, arguments.out)
    presolvers = ", ".join(f"{run.solver} for {run.until:g} s" for run in portfolio.presolvers)
    print(f"{arguments.out}: bundle {read_bundle(arguments.out).digest[:12]}, trained on {len(scenario)} formulas")
    print(f"Presolvers: {presolvers or 'none'}. Backup: {portfolio.backups[0]}.")
    return 0
