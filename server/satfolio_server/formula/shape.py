"""What the daemon's own process knows about a formula. Imports nothing heavy."""

import enum
from dataclasses import dataclass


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
    """Unpacked bytes for each compressed one, once there are many."""


@dataclass(frozen=True)
class Shape:
    """Describes a stored formula: `length` int32 words of clauses, then each variable's number as sent."""

    variables: int
    declared_variables: int
    clauses: int
    length: int
    has_empty_clause: bool
    warnings: tuple[str, ...] = ()
    assumed: int = 0
    """So many of the last clauses are assumed units."""

    @property
    def stored_bytes(self) -> int:
        return 4 * (self.length + self.variables)
