"""`satfolio generate`."""

from argparse import Namespace
from random import Random

import numpy as np

from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import SettingsError
from satfolio_server.formula.writer import dimacs_blocks
from satfolio_server.training.generators import FAMILIES


def run(arguments: Namespace, settings: Settings) -> int:
    family = FAMILIES[arguments.family]
    size = arguments.size or family.size
    if size < family.smallest:
        raise SettingsError(f"{arguments.family} needs a --size of at least {family.smallest}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    for number in range(arguments.count):
        # The name is the seed, so a file is only ever overwritten with the same formula.
        name = f"{arguments.family}-{size}-{arguments.seed}-{number:04}"
        literals = np.array(
            [literal for clause in family.make(Random(name), size) for literal in (*clause, 0)], np.int32
        )
        with (arguments.out / f"{name}.cnf").open("wb") as file:
            file.writelines(dimacs_blocks(literals, int(np.abs(literals).max(initial=0))))
    print(f"{arguments.out}: {arguments.count} formulas")
    return 0
