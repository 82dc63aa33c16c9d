"""A parsed formula, as workers map it from its sealed memory file."""

import mmap
from dataclasses import dataclass, replace

import numpy as np

from satfolio_server.formula.shape import Shape
from satfolio_server.jit.kernels import Array


@dataclass(frozen=True)
class Formula:
    shape: Shape
    literals: Array
    """Clauses, each ended by 0, over the variables 1 to `shape.variables`, each of which occurs or is assumed."""
    sent_numbers: Array
    """`sent_numbers[v - 1]` is the number that variable v had in the input."""
    assumptions: tuple[int, ...] = ()

    def assuming(self) -> "Formula":
        """With the assumed units as `assumptions` instead of clauses. Only for a solver that gives cores."""
        shape = self.shape
        length = shape.length - 2 * shape.assumed
        shape = replace(shape, clauses=shape.clauses - shape.assumed, length=length, assumed=0)
        return Formula(shape, self.literals[:length], self.sent_numbers, tuple(self.literals[length::2].tolist()))


def map_formula(descriptor: int, shape: Shape) -> Formula:
    flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
    memory = mmap.mmap(descriptor, 0, flags, mmap.PROT_READ) if shape.length else b""
    words = np.frombuffer(memory, np.int32)
    return Formula(shape, words[: shape.length], words[shape.length :])
