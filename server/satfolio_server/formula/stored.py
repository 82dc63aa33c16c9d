"""A parsed formula, as workers map it from its sealed memory file."""

import itertools
import mmap
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Shape, seal_formula, stored_shape
from satfolio_server.jit.kernels import Array


@dataclass(frozen=True)
class Formula:
    shape: Shape
    literals: Array
    """Clauses, each ended by 0, over the variables 1 to `shape.variables`, each of which occurs or is assumed."""
    sent_numbers: Array
    """`sent_numbers[v - 1]` is the number that variable v had in the input."""
    assumptions: tuple[int, ...] = ()
    extras: Sequence[Array] = ()

    def as_sent(self, literals: Sequence[int]) -> tuple[int, ...]:
        compact = np.array(literals, np.int32)
        return tuple((self.sent_numbers[np.abs(compact) - 1] * np.sign(compact)).tolist())

    def assuming(self) -> "Formula":
        """This formula with its assumed unit clauses moved to `assumptions`, for a solver that gives cores.

        Repeated assumptions are dropped: Glucose opens a decision level for each, and allocates only as many levels as
        there are variables.
        """
        shape = self.shape
        length = shape.length - 2 * shape.assumed
        shape = replace(shape, clauses=shape.clauses - shape.assumed, length=length, assumed=0)
        assumptions = tuple(dict.fromkeys(self.literals[length::2].tolist()))
        return Formula(shape, self.literals[:length], self.sent_numbers, assumptions)


@dataclass(frozen=True)
class Transformed:
    """The form that a transform makes, before it is stored."""

    literals: Array
    """An empty clause, if there is one, comes first."""
    variables: int
    extras: Sequence[Array]
    """Integer arrays that the transform's `restore` needs to map an assignment back. It gets them as `Formula.extras`.
    """


def map_formula(descriptor: int) -> Formula:
    shape = stored_shape(descriptor)
    assert shape
    # Older kernels and gVisor refuse a shared mapping of a sealed file. A private, read-only one copies nothing either.
    memory = mmap.mmap(descriptor, 0, mmap.MAP_PRIVATE, mmap.PROT_READ)
    words = np.frombuffer(memory, np.int32, shape.stored_bytes // 4)
    ends = itertools.accumulate((shape.length, shape.variables, *shape.extras), initial=0)
    literals, sent_numbers, *extras = (words[start:end] for start, end in itertools.pairwise(ends))
    return Formula(shape, literals, sent_numbers, extras=extras)


def store_transformed(transformed: Transformed, descriptor: int, most_bytes: int) -> Shape:
    literals, variables, extras = transformed.literals, transformed.variables, transformed.extras
    clauses = len(literals) - int(np.count_nonzero(literals))
    shape = Shape(
        variables, variables, clauses, len(literals), literals[:1].tolist() == [0], extras=tuple(map(len, extras))
    )
    if shape.stored_bytes > most_bytes:
        raise MemoryError("there is no room for the transformed formula")
    os.ftruncate(descriptor, 0)
    position = 0
    for array in (literals, np.arange(1, variables + 1, dtype=np.int32), *extras):
        memory_file.write_at(descriptor, np.ascontiguousarray(array, np.int32).data, position)
        position += 4 * len(array)
    return seal_formula(descriptor, shape)
