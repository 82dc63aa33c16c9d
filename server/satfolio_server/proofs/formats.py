"""The formats of a proof. Imports nothing heavy.

A DRAT step adds or deletes a clause, which it gives by its literals. In LRAT every clause has an id: the formula's
count from 1, in the order in which they were sent. A step that adds a clause lists as hints the ids of the clauses
that justify it, and a step that deletes clauses lists their ids.

             DRAT            LRAT
    text     1 -2 0          9 1 -2 0 4 7 0
             d 1 -2 0        9 d 4 7 0
    binary   a 1 -2 0        a 9 1 -2 0 4 7 0
             d 1 -2 0        d 4 7 0

In binary, a number is twice its magnitude, plus 1 if it is negative, in groups of seven bits from the lowest on. The
eighth bit says that another group follows.
"""

import enum

ADD, DELETE = b"ad"


class ProofFormat(enum.Enum):
    """The numbers are those of the wire contract."""

    DRAT = 1
    LRAT = 2
    BINARY_DRAT = 3
    BINARY_LRAT = 4

    @property
    def is_lrat(self) -> bool:
        return self in (ProofFormat.LRAT, ProofFormat.BINARY_LRAT)

    @property
    def is_binary(self) -> bool:
        return self in (ProofFormat.BINARY_DRAT, ProofFormat.BINARY_LRAT)


class WrongProofError(Exception):
    """The proof is malformed, or does not refute the formula."""
