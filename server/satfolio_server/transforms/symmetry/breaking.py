"""Writes symmetry-breaking clauses, which the lexicographically greatest of any symmetric assignments satisfies.

Assignments are compared by the values that they give to the literals of `Group.order`. All clauses use this one order,
so together they keep a solution if there is one. As in BreakID (Devriendt, Bogaerts, Bruynooghe and Denecker, 2016),
there are two kinds. A lex-leader constraint for each generator says that an assignment is no less than its image.
Binary clauses say that a base literal is true if any literal of its orbit is.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array
from satfolio_server.transforms.symmetry.group import Group, Symmetry

_MOST_COMPARED = 50


class Breaking(NamedTuple):
    literals: Array
    """Clauses as in `Formula.literals`."""
    variables: int
    """Including the auxiliary ones."""


def breaking_clauses(group: Group) -> Breaking:
    rank = np.full(2 * len(group.order), -1)
    rank[group.order] = np.arange(len(group.order))
    fresh = count(len(group.order) + 1)
    chains = [literal for symmetry in group.generators for literal in _lex_leader(_compared(symmetry, rank), fresh)]
    binaries = [_orbit_clauses(leader, orbit) for leader, orbit in zip(group.order, group.orbits, strict=False)]
    return Breaking(np.concatenate([*binaries, chains], dtype=np.int32), next(fresh) - 1)


def _signed(codes: Array) -> Array:
    return np.asarray(((codes >> 1) + 1) * (1 - 2 * (codes & 1)))


def _orbit_clauses(leader: Array, orbit: Array) -> Array:
    """If a literal of the orbit is true, so is the leader."""
    return np.column_stack([np.full_like(orbit, _signed(leader)), -_signed(orbit), np.zeros_like(orbit)]).ravel()


def _compared(symmetry: Symmetry, rank: Array) -> list[tuple[int, int]]:
    """The first literals of the order that the symmetry moves, each with its image."""
    ranks = rank[symmetry.moved]
    first = np.argsort(ranks)[np.count_nonzero(ranks < 0) :][: 2 * _MOST_COMPARED]
    pairs: dict[tuple[int, int], None] = {}
    for literal, image in _signed(np.column_stack([symmetry.moved[first], symmetry.images[first]])).tolist():
        # If x and y are swapped and the comparison gets past (x, y), they are equal, so (y, x) is redundant.
        if (image, literal) not in pairs and (-image, -literal) not in pairs:
            pairs[literal, image] = None
    return list(pairs)[:_MOST_COMPARED]


def _lex_leader(pairs: list[tuple[int, int]], fresh: Iterator[int]) -> Iterator[int]:
    """Clauses for: if all earlier pairs are equal, a literal is true whenever its image is.

    After each pair, an auxiliary variable records that all pairs so far are equal.
    """
    unless_decided: tuple[int, ...] = ()
    for position, (literal, image) in enumerate(pairs, 1):
        yield from (*unless_decided, literal, -image, 0)
        if position == len(pairs) or image == -literal:
            return
        equal = next(fresh)
        yield from (*unless_decided, literal, equal, 0, *unless_decided, -image, equal, 0)
        unless_decided = (-equal,)
