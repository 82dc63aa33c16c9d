"""Colour refinement on the graph that joins each literal to its negation and to its clauses.

The vertices are partitioned into cells, which are split until all vertices of a cell have equally many neighbours in
each cell. A symmetry can map a vertex only within its cell, so this rules out most candidates cheaply. It is the core
of graph automorphism tools such as nauty (McKay, 1981).

The cells are consecutive ranges of one array, and each is named by its first position. No step depends on how the
vertices are numbered, so a symmetry that maps one partition to another still does so after both are refined.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.jit.sorting import sort

# Fields of `Refiner.counters`.
WORK, _QUEUED, _TOUCHED = range(3)


class Partition(NamedTuple):
    """Literals are the first vertices and take the first positions. Long clauses follow."""

    vertex_at: Array
    position_of: Array
    cell_of: Array
    size_of: Array
    """By cell, and 0 at the positions where none starts."""

    def copy(self) -> "Partition":
        return Partition(*(array.copy() for array in self))


class Refiner(NamedTuple):
    """The graph, and room to work in."""

    starts: Array
    neighbours: Array
    hits: Array
    """By vertex: the number of its neighbours in the cell that is being used to split others."""
    hit_vertices: Array
    """By cell: how many vertices have hits. They gather at its end."""
    touched: Array
    queue: Array
    is_queued: Array
    keys: Array
    counters: Array


def _graph(index: ClauseIndex) -> tuple[Array, Array]:
    """A binary clause is only an edge between its literals, which keeps the graph much smaller."""
    lengths, occurrences = np.diff(index.clause_starts), np.diff(index.occurrence_starts)
    literals, is_long = np.arange(len(occurrences), dtype=np.uint32), lengths != 2
    vertex_of = (np.cumsum(is_long) + len(literals) - 1).astype(np.uint32)
    partners = np.bitwise_xor.reduceat(index.codes, index.clause_starts[:-1])[index.occurrences]
    partners ^= np.repeat(literals, occurrences)
    around = np.where(is_long[index.occurrences], vertex_of[index.occurrences], partners)
    around = np.insert(around, index.occurrence_starts[:-1].astype(np.int64), literals ^ 1)
    degrees = np.concatenate([[0], occurrences + 1, lengths[is_long]])
    return np.cumsum(degrees).astype(np.uint32), np.concatenate([around, index.codes[np.repeat(is_long, lengths)]])


def new_refiner(index: ClauseIndex) -> Refiner:
    starts, neighbours = _graph(index)
    vertices = len(starts) - 1
    return Refiner(
        starts,
        neighbours,
        hits=np.zeros(vertices, np.int32),
        hit_vertices=np.zeros(vertices, np.int32),
        touched=np.empty(vertices, np.int64),
        queue=np.empty(vertices, np.int32),
        is_queued=np.zeros(vertices, np.bool_),
        keys=np.empty(vertices, np.int64),
        counters=np.zeros(3, np.int64),
    )


def partition_at(vertex_at: Array, cells: Array) -> Partition:
    """The partition that cuts the row of vertices before each position in `cells`."""
    position_of, cell_of, size_of = (np.zeros_like(vertex_at) for _ in range(3))
    sizes = np.diff(cells, append=len(vertex_at))
    position_of[vertex_at] = np.arange(len(vertex_at))
    cell_of[vertex_at] = np.repeat(cells, sizes)
    size_of[cells] = sizes
    return Partition(vertex_at.copy(), position_of, cell_of, size_of)


def coarsest_partition(refiner: Refiner, literals: int) -> Partition:
    cells = np.array([0, literals] if literals < len(refiner.hits) else [0])
    partition = partition_at(np.arange(len(refiner.hits), dtype=np.uint32), cells)
    refiner.queue[: len(cells)], refiner.counters[_QUEUED] = cells, len(cells)
    refiner.is_queued[cells] = True
    _refine(refiner, partition)
    return partition


@kernel
def individualise(refiner: Refiner, partition: Partition, vertex: int) -> None:
    """Give a vertex that shares its cell a cell of its own, and refine."""
    _hit(refiner, partition, vertex)
    _split_touched(refiner, partition)
    _refine(refiner, partition)


@kernel
def _refine(refiner: Refiner, partition: Partition) -> None:
    while refiner.counters[_QUEUED]:
        refiner.counters[_QUEUED] -= 1
        cell = refiner.queue[refiner.counters[_QUEUED]]
        refiner.is_queued[cell] = False
        size = partition.size_of[cell]
        # Hits may reorder this very cell, so its vertices are read from a copy.
        for offset in range(size):
            refiner.keys[offset] = partition.vertex_at[cell + offset]
        for vertex in refiner.keys[:size]:
            neighbours = refiner.neighbours[refiner.starts[vertex] : refiner.starts[vertex + 1]]
            refiner.counters[WORK] += len(neighbours)
            for neighbour in neighbours:
                _hit(refiner, partition, neighbour)
        _split_touched(refiner, partition)


@helper
def _place(partition: Partition, vertex: int, position: int) -> None:
    partition.vertex_at[position] = vertex
    partition.position_of[vertex] = position


@helper
def _hit(refiner: Refiner, partition: Partition, vertex: int) -> None:
    cell = partition.cell_of[vertex]
    if partition.size_of[cell] == 1:
        return
    refiner.hits[vertex] += 1
    if refiner.hits[vertex] == 1:
        if not refiner.hit_vertices[cell]:
            refiner.touched[refiner.counters[_TOUCHED]] = cell
            refiner.counters[_TOUCHED] += 1
        refiner.hit_vertices[cell] += 1
        position = np.int64(cell + partition.size_of[cell]) - refiner.hit_vertices[cell]
        _place(partition, partition.vertex_at[position], partition.position_of[vertex])
        _place(partition, vertex, position)


@helper
def _split_touched(refiner: Refiner, partition: Partition) -> None:
    sort(refiner.touched, refiner.counters[_TOUCHED])
    for cell in refiner.touched[: refiner.counters[_TOUCHED]]:
        end = cell + partition.size_of[cell]
        _split(refiner, partition, cell, end)
        _queue_parts(refiner, partition, cell, end)
    refiner.counters[_TOUCHED] = 0


@helper
def _split(refiner: Refiner, partition: Partition, cell: int, end: int) -> None:
    """Split the cell into parts whose vertices have the same number of hits, fewest first."""
    count = refiner.hit_vertices[cell]
    first, uniform = end - count, True
    for offset in range(count):
        vertex = partition.vertex_at[first + offset]
        refiner.keys[offset] = (np.int64(refiner.hits[vertex]) << 32) + vertex
        uniform &= refiner.keys[offset] >> 32 == refiner.keys[0] >> 32
        refiner.hits[vertex] = 0
    if not uniform:
        sort(refiner.keys, count)
    refiner.hit_vertices[cell], partition.size_of[cell] = 0, first - cell
    part = first
    for offset in range(count):
        if offset and refiner.keys[offset] >> 32 != refiner.keys[offset - 1] >> 32:
            part = first + offset
        vertex = refiner.keys[offset] & 0xFFFFFFFF
        _place(partition, vertex, first + offset)
        partition.cell_of[vertex] = part
        partition.size_of[part] += 1


@helper
def _queue_parts(refiner: Refiner, partition: Partition, cell: int, end: int) -> None:
    """Queue the parts of a cell that has split, so that they split other cells.

    If the whole cell has already been used for that, its largest part is skipped (Hopcroft's trick): the counts of
    neighbours in it follow from those in the other parts.
    """
    spared, part = cell, cell
    while part < end and not refiner.is_queued[cell]:
        if partition.size_of[part] > partition.size_of[spared]:
            spared = part
        part += partition.size_of[part]
    part = cell
    while part < end:
        if part != spared:
            refiner.queue[refiner.counters[_QUEUED]] = part
            refiner.counters[_QUEUED] += 1
            refiner.is_queued[part] = True
        part += partition.size_of[part]
