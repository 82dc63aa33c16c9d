"""A parsed formula, as workers map it from its sealed memory file."""

import mmap
from dataclasses import dataclass

import numpy as np

from satfolio_server.formula.shape import Shape
from satfolio_server.kernels import Array


@dataclass(frozen=True)
class Formula:
    shape: Shape
    literals: Array
    """Clauses, each ended by 0, over the variables 1 to `shape.variables`, all of which occur."""
    sent_numbers: Array
    """`sent_numbers[v - 1]` is the number that variable v had in the input."""


def map_formula(descriptor: int, shape: Shape) -> Formula:
    flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
    memory = mmap.mmap(descriptor, 0, flags, mmap.PROT_READ) if shape.length else b""
    words = np.frombuffer(memory, np.int32)
    return Formula(shape, words[: shape.length], words[shape.length :])
