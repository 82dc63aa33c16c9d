"""`satfolio generate`."""

from argparse import Namespace

from satfolio_server.configuration.settings import Settings
from satfolio_server.training.generating import write_formulas


def run(arguments: Namespace, settings: Settings) -> int:
    write_formulas(arguments.family, arguments.size, arguments.count, arguments.seed, arguments.out)
    print(f"{arguments.out}: {arguments.count} formulas")
    return 0
