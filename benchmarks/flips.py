"""Prints how many million steps a second each local search takes on uniform random formulas.

A step is a flip, or for the weighting searches a change of weights. The formulas are a little too dense to
satisfy, so every search uses all its steps. Times are processor time, without reading and indexing.
"""

import io
import os
import time

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.formula import memory_file
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import Formula, map_formula
from satfolio_server.formula.writer import dimacs_blocks
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import ddfw, paws, probsat
from satfolio_server.solvers.claim import NoValues, Search
from satfolio_server.text.sizes import GIB

SEARCHES = {"probsat": probsat.load, "ddfw": ddfw.load, "paws": paws.load}
# Clause length, variables, clauses.
SHAPES = ((3, 5000, 22_000), (5, 500, 11_000), (7, 120, 11_000))
STEPS = 1_000_000


def main() -> None:
    print(f"{'':8}", *(f"{name:>8}" for name in SEARCHES))
    for length, variables, clauses in SHAPES:
        formula, context = uniform_formula(length, variables, clauses), TaskContext([], GIB)
        rates = []
        for name, load in SEARCHES.items():
            load(formula, Options(SOLVERS[name], {"flips": 1}), context)()  # Loads the kernels.
            search = load(formula, Options(SOLVERS[name], {"flips": STEPS}), context)
            rates.append(STEPS / seconds_to_give_up(search) / 1e6)
        print(f"{length}-SAT   ", *(f"{rate:8.2f}" for rate in rates))


def seconds_to_give_up(search: Search) -> float:
    start = time.process_time()
    if search() is not NoValues.GAVE_UP:
        raise SystemExit("a search ended before it had used its steps")
    return time.process_time() - start


def uniform_formula(length: int, variables: int, clauses: int) -> Formula:
    random = np.random.default_rng(0)
    table = np.zeros((clauses, length + 1), np.int32)
    for row in table:
        row[:length] = (random.choice(variables, length, replace=False) + 1) * random.choice((-1, 1), length)
    table.flags.writeable = False
    text = b"".join(bytes(block) for block in dimacs_blocks(table.ravel(), variables))
    file = memory_file.create()
    try:
        read_dimacs(io.BufferedReader(io.BytesIO(text)), file, Limits(GIB, GIB, GIB), False)
        return map_formula(file)
    finally:
        os.close(file)


if __name__ == "__main__":
    main()
