"""Finds generators of the formula's symmetry group along a chain of stabilisers (Sims, 1970).

Colour refinement partitions the literals into cells, such that a symmetry can map a literal only within its cell. On
the way down the chain, each base literal is individualised (given a cell of its own), and the partition is refined
again. On the way back up, each level looks for symmetries that fix the earlier base literals, and map its own to the
other literals of its cell. That gives each base literal's orbit, from which `breaking` makes binary clauses. Work is
bounded, so the result may be only a subgroup.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.kernels import Array
from satfolio_server.transforms.symmetry.base import Dive
from satfolio_server.transforms.symmetry.pairing import guess_images
from satfolio_server.transforms.symmetry.refinement import (
    WORK,
    Partition,
    coarsest_partition,
    individualise,
    new_refiner,
    partition_at,
)
from satfolio_server.transforms.symmetry.verification import ClauseTable, is_symmetry, new_table

_MOST_WORK = 250_000_000
_MOST_DEPTH = 300
_TOP_LEVELS = 16
"""The first levels of the chain prune the most but are searched last, so half of the work is reserved for them."""
_MOST_FAILURES_A_LEVEL = 6


class Symmetry(NamedTuple):
    moved: Array
    images: Array


@dataclass(frozen=True)
class Group:
    order: Array
    """One literal of each variable, the base first."""
    generators: list[Symmetry]
    orbits: list[Array]
    """`orbits[i]` holds the other literals to which symmetries that fix `order[:i]` map `order[i]`."""


def find_group(index: ClauseIndex) -> Group | None:
    """None if no symmetry is found."""
    if not len(index.codes):
        return None
    chain = _Chain(index)
    if not len(chain.movable()):
        return None
    dive = Dive(index)
    chain.descend(dive)
    generators, orbits = chain.ascend()
    return Group(_order(chain.base, dive.impact), generators, orbits) if generators else None


def _order(base: list[int], impact: Array) -> Array:
    rest = np.arange(0, len(impact), 2) + (impact[1::2] > impact[0::2])
    rest = np.delete(rest, np.array(base) >> 1)
    return np.concatenate([base, rest[np.argsort(-impact[rest], kind="stable")]])


class _Chain:
    def __init__(self, index: ClauseIndex) -> None:
        self.base: list[int] = []
        self._index, self._refiner = index, new_refiner(index)
        self._literals = len(index.occurrence_starts) - 1
        self._occurring = np.flatnonzero(np.diff(index.occurrence_starts))
        self._partition = coarsest_partition(self._refiner, self._literals)
        self._cell_age = (self._partition.size_of > 0).astype(np.int16)
        """By position: at how many levels, counted from the deepest, a cell starts there."""

    def movable(self) -> Array:
        return self._occurring[self._partition.size_of[self._partition.cell_of[self._occurring]] > 1]

    def descend(self, dive: Dive) -> None:
        """Choose the base, no longer than `ascend` can afford at about one pass over the graph a level."""
        depth = min(_MOST_DEPTH, 1 + _MOST_WORK // len(self._refiner.neighbours))
        while len(self.base) < depth and len(candidates := self.movable()):
            self.base.append(dive.choose(candidates))
            individualise(self._refiner, self._partition, self.base[-1])
            self._cell_age += self._partition.size_of > 0

    def ascend(self) -> tuple[list[Symmetry], list[Array]]:
        table, orbit_of = new_table(self._index), np.arange(self._literals)
        generators, orbits = [], []
        for level, source in reversed(list(enumerate(self.base))):
            cells = np.flatnonzero(self._cell_age > len(self.base) - level)
            partition = partition_at(self._partition.vertex_at, cells)
            cell = np.flatnonzero(partition.cell_of[: self._literals] == partition.cell_of[source])
            most_work = _MOST_WORK if level < _TOP_LEVELS else _MOST_WORK // 2
            failed: list[int] = []
            while len(failed) < _MOST_FAILURES_A_LEVEL and self._refiner.counters[WORK] < most_work:
                targets = cell[~np.isin(orbit_of[cell], orbit_of[[source, *failed]])]
                if not len(targets):
                    break
                if symmetry := self._symmetry(table, partition, level, int(targets[0])):
                    generators.append(symmetry)
                    orbit_of = _merged(orbit_of, symmetry)
                else:
                    failed.append(targets[0])
            orbits.append(cell[(orbit_of[cell] == orbit_of[source]) & (cell != source)])
        return generators, orbits[::-1]

    def _symmetry(self, table: ClauseTable, partition: Partition, level: int, target: int) -> Symmetry | None:
        """A verified symmetry that fixes the base above the level and maps the level's literal to the target."""
        images = guess_images(self._refiner, partition, self._literals, self.base[level], target)
        if images is None or images[self.base[: level + 1]].tolist() != [*self.base[:level], target]:
            return None
        moved = np.flatnonzero(images != np.arange(self._literals))
        return Symmetry(moved, images[moved]) if is_symmetry(self._index, table, images) else None


def _merged(orbit_of: Array, symmetry: Symmetry) -> Array:
    """Merge the orbits that the symmetry connects. Each orbit is named by its least literal."""
    while not np.array_equal(first := orbit_of[symmetry.moved], second := orbit_of[symmetry.images]):
        renamed = np.arange(len(orbit_of))
        np.minimum.at(renamed, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(shortcut := renamed[renamed], renamed):
            renamed = shortcut
        orbit_of = renamed[orbit_of]
    return orbit_of
