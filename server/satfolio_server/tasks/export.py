"""Writes a parsed formula out again: clauses only, in compact numbers, without the sender's comments."""

import gzip
import os
from dataclasses import dataclass

from satfolio_server.runtime.task import TaskContext


@dataclass(frozen=True)
class Export:
    """Files: the formula, and the file to fill with gzipped DIMACS."""

    spawns = False

    def run(self, context: TaskContext) -> None:
        from satfolio_server.formula.stored import map_formula
        from satfolio_server.formula.writer import dimacs_blocks

        formula, target = map_formula(context.files[0]), context.files[1]
        os.lseek(target, 0, os.SEEK_SET)  # After an eviction, it starts again.
        with open(target, "wb", closefd=False) as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            packed.writelines(dimacs_blocks(formula.literals, formula.shape.variables))
