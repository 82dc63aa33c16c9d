"""Greedy cliques that cover a graph's edges. A graph is a matrix of bits, with a row for each vertex."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.jit.sorting import sort

MOST_VERTICES = 1 << 14
_MOST_CLIQUE_VERTICES = 200_000
_MOST_WORK = 30_000_000


class _Cover(NamedTuple):
    clique_vertices: Array
    sizes: Array
    uncovered: Array
    candidates: Array
    """As bits: the vertices that are adjacent to all of the growing clique."""
    ranking: Array


def new_graph(vertices: int) -> Array:
    return np.zeros((vertices, (vertices + 63) // 64), np.int64)


@helper
def connect(graph: Array, first: int, second: int) -> None:
    graph[first, second >> 6] |= 1 << (second & 63)
    graph[second, first >> 6] |= 1 << (first & 63)


def covering_cliques(graph: Array) -> tuple[Array, Array]:
    """The vertices of all cliques, concatenated, and the cliques' sizes. The work limit may leave edges uncovered."""
    vertices, words = graph.shape
    clique_vertices, sizes = (
        np.empty(_MOST_CLIQUE_VERTICES + vertices, np.int64),
        np.empty(_MOST_CLIQUE_VERTICES, np.int64),
    )
    count = _cover(
        graph, _Cover(clique_vertices, sizes, graph.copy(), np.empty(words, np.int64), np.empty(vertices, np.int64))
    )
    return clique_vertices[: sizes[:count].sum()], sizes[:count]


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@helper
def _lowest_bit(word: int) -> Any:
    return _count_bits(~word & (word - 1))


@kernel
def _cover(graph: Array, cover: _Cover) -> int:
    """Each pass starts at most one clique from each vertex, so that the work limit leaves no part of the graph out."""
    vertices, words = graph.shape
    count, used, work, before = 0, 0, 0, -1
    while count > before:
        before = count
        for first in range(vertices):
            if work > _MOST_WORK or used >= _MOST_CLIQUE_VERTICES:
                return count
            work += words
            for word in range(words):
                if cover.uncovered[first, word]:
                    second = 64 * word + _lowest_bit(cover.uncovered[first, word])
                    ranked = _rank_common_neighbours(graph, cover, first, second)
                    cover.clique_vertices[used], cover.clique_vertices[used + 1] = first, second
                    end = _grow(graph, cover, ranked, used + 2)
                    _mark_covered(cover, used, end)
                    cover.sizes[count] = end - used
                    work += (ranked + 2) * (words + 16) + (end - used) ** 2
                    count, used = count + 1, end
                    break
    return count


@helper
def _rank_common_neighbours(graph: Array, cover: _Cover, first: int, second: int) -> int:
    """Sort an edge's common neighbours by their degree among each other, highest first. Returns their number.

    Each key in `cover.ranking` holds the negated degree in its high 32 bits and the vertex in its low 32 bits.
    """
    words, ranked = graph.shape[1], 0
    for word in range(words):
        cover.candidates[word] = graph[first, word] & graph[second, word]
    for word in range(words):
        bits = cover.candidates[word]
        while bits:
            vertex, degree = 64 * word + _lowest_bit(bits), 0
            for other in range(words):
                degree += _count_bits(graph[vertex, other] & cover.candidates[other])
            cover.ranking[ranked] = (-degree << 32) + vertex
            ranked += 1
            bits &= bits - 1
    sort(cover.ranking, ranked)
    return ranked


@helper
def _grow(graph: Array, cover: _Cover, ranked: int, end: int) -> int:
    for key in cover.ranking[:ranked]:
        vertex = key & 0xFFFFFFFF
        if cover.candidates[vertex >> 6] >> (vertex & 63) & 1:
            cover.clique_vertices[end] = vertex
            end += 1
            for word in range(graph.shape[1]):
                cover.candidates[word] &= graph[vertex, word]
    return end


@helper
def _mark_covered(cover: _Cover, start: int, end: int) -> None:
    for first in cover.clique_vertices[start:end]:
        for second in cover.clique_vertices[start:end]:
            cover.uncovered[first, second >> 6] &= ~(1 << (second & 63))
