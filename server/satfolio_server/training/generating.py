"""Writes generated formulas to files."""

from pathlib import Path
from random import Random

import numpy as np

from satfolio_server.errors import SettingsError
from satfolio_server.formula.writer import dimacs_blocks
from satfolio_server.training.generators import FAMILIES


def write_formulas(family_name: str, size: int | None, count: int, seed: int, folder: Path) -> None:
    family = FAMILIES[family_name]
    size = size or family.size
    if size < family.smallest:
        raise SettingsError(f"{family_name} needs a --size of at least {family.smallest}")
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        # The name is the seed, so a file is only ever overwritten with the same formula.
        name = f"{family_name}-{size}-{seed}-{number:04}"
        clauses = family.make(Random(name), size)
        literals = np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32)
        with (folder / f"{name}.cnf").open("wb") as file:
            file.writelines(dimacs_blocks(literals, int(np.abs(literals).max(initial=0))))
