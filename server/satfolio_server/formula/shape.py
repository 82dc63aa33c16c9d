"""What the daemon's own process knows about a formula. Imports nothing heavy."""

import enum
import os
import pickle
from dataclasses import dataclass, field

from satfolio_server.formula import memory_file

_LENGTH_BYTES = 4


class Encoding(enum.Enum):
    DIMACS = enum.auto()
    LITERALS = enum.auto()


@dataclass(frozen=True)
class Source:
    """How to read an upload."""

    encoding: Encoding = Encoding.DIMACS
    relaxed: bool = False
    declared_variables: int = 0
    assumptions: tuple[int, ...] = ()
    """Literals, none of them 0, that become the last unit clauses."""


@dataclass(frozen=True)
class Limits:
    variables: int
    unpacked_bytes: int
    stored_bytes: int
    expansion: int = 200
    """The largest compression ratio that is accepted. Small inputs are exempt."""


@dataclass(frozen=True)
class Shape:
    """Describes a stored formula.

    Its file holds three runs of int32 words: the clauses (`length` words, counting the 0 that ends each), each
    variable's number in the input, and the extras. This description follows them, pickled.
    """

    variables: int
    declared_variables: int
    clauses: int
    length: int
    has_empty_clause: bool
    warnings: tuple[str, ...] = ()
    assumed: int = 0
    """How many of the last clauses are assumptions, stored as unit clauses."""
    extras: tuple[int, ...] = ()
    """For a form, which is a formula after transforms: the length of each array in `Formula.extras`."""
    parse_seconds: float = field(default=0.0, compare=False)

    @property
    def stored_bytes(self) -> int:
        return 4 * (self.length + self.variables + sum(self.extras))


def seal_formula(descriptor: int, shape: Shape) -> Shape:
    """Append the shape to a file that already holds the formula's words, and seal it."""
    packed = pickle.dumps(shape)
    memory_file.write_at(descriptor, packed + len(packed).to_bytes(_LENGTH_BYTES), shape.stored_bytes)
    memory_file.seal(descriptor)
    return shape


def stored_shape(descriptor: int) -> Shape | None:
    """None while the file is unfinished."""
    if not memory_file.is_sealed(descriptor):
        return None
    end = os.fstat(descriptor).st_size - _LENGTH_BYTES
    length = int.from_bytes(os.pread(descriptor, _LENGTH_BYTES, end))
    shape: Shape = pickle.loads(os.pread(descriptor, length, end - length))
    return shape
