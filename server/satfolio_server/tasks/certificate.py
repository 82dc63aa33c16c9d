"""What becomes of a solver's proof: it is checked, or written out in the sender's numbers, or both."""

import os
from collections.abc import Iterator

import numpy as np

from satfolio_server.formula import memory_file
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.proofs.checker import Checker
from satfolio_server.proofs.formats import WrongProofError
from satfolio_server.proofs.steps import Steps, before_empty_clause, in_sent_numbers
from satfolio_server.proofs.writing import StepWriter
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import ProofTooLargeError
from satfolio_server.text.sizes import KIB

_BLOCK_BYTES = 256 * KIB


class BoundedFile:
    """A memory file, which starts empty."""

    def __init__(self, descriptor: int, most_bytes: int) -> None:
        self._descriptor, self._most_bytes = descriptor, most_bytes
        self.empty()

    def append(self, data: bytes | memoryview) -> None:
        if self.size + len(data) > self._most_bytes:
            self.empty()
            raise ProofTooLargeError
        memory_file.write_at(self._descriptor, data, self.size)
        self.size += len(data)

    def blocks(self) -> Iterator[bytes]:
        return (os.pread(self._descriptor, _BLOCK_BYTES, start) for start in range(0, self.size, _BLOCK_BYTES))

    def empty(self) -> None:
        os.ftruncate(self._descriptor, 0)
        self.size = 0


class Certificate:
    def __init__(self, formula: Formula, clauses: Array, wanted: Evidence, target: BoundedFile) -> None:
        """The check is against `clauses`, which are the formula's or those of `with_only_core`."""
        self._formula, self._target = formula, target
        self._checker = Checker(clauses) if wanted.check else None
        self._writer = StepWriter(wanted.format, formula.shape.clauses) if wanted.proof else None
        self._is_written = False

    def check(self, lrat: Steps) -> None:
        if self._checker:
            self._checker.take(lrat)

    def write(self, steps: Steps) -> None:
        """The written proof ends with its first empty clause."""
        if self._writer and not self._is_written:
            steps, self._is_written = before_empty_clause(steps)
            self._target.append(self._writer.spell(in_sent_numbers(steps, self._formula)))

    def finish(self) -> int:
        """Returns the size of what was written."""
        if self._checker:
            self._checker.finish()
        if self._writer and not self._is_written:
            raise WrongProofError("it does not add the empty clause")
        return self._target.size


def with_only_core(formula: Formula, core: list[int]) -> Array:
    """The clauses, with each assumption outside the core turned into a tautology, so that all keep their ids.

    A proof that refutes these shows that the core is right too.
    """
    given, needed = formula.assuming().literals, set(core)
    assumed = formula.literals[len(given) :: 2].tolist()
    units = [word for literal in assumed for word in ((literal, 0) if literal in needed else (literal, -literal, 0))]
    clauses = np.concatenate([given, np.array(units, np.int32)])
    clauses.flags.writeable = False  # As in a stored formula, so that numba compiles each kernel only once.
    return clauses
