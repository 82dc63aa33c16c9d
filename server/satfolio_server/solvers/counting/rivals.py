"""Finds groups of clauses that compete for the same resources, as pigeons do for holes.

We call two clauses rivals if binary clauses forbid at least half of one's literals together with some literal of the
other. In a colouring formula, the clauses that give adjacent vertices a colour are rivals, and a group of pairwise
rivals is a clique of the graph. A group with more clauses than colours is a small place to look for a counting
argument. This is only a heuristic: no answer rests on it.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.solvers.counting.cliques import MOST_VERTICES, connect, covering_cliques, new_graph

_MOST_GROUPS = 3
_WORK_PER_LITERAL = 6


class _Tally(NamedTuple):
    vertex_of: Array
    """By clause: its vertex in the graph of rivals, or -1 if it is too short to have one."""
    seen_by: Array
    """By literal: the last vertex that it conflicted with."""
    counted_for: Array
    hits: Array
    """By vertex: how many of its literals conflict with the vertex in `counted_for`."""


def rival_groups(index: ClauseIndex) -> list[Array]:
    """The largest groups found of long clauses that are pairwise rivals, largest first."""
    clauses = np.flatnonzero(np.diff(index.clause_starts) > 2)
    if len(clauses) > MOST_VERTICES:
        return []
    vertex_of = np.full(len(index.clause_starts), -1)
    vertex_of[clauses] = np.arange(len(clauses))
    graph, seen_by = new_graph(len(clauses)), np.full(len(index.occurrence_starts), -1)
    _connect_rivals(
        index, clauses, _Tally(vertex_of, seen_by, np.full_like(clauses, -1), np.zeros_like(clauses)), graph
    )
    clique_vertices, sizes = covering_cliques(graph)
    ends = np.cumsum(sizes)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    return [clauses[clique_vertices[ends[clique] - sizes[clique] : ends[clique]]] for clique in largest]


@kernel
def _connect_rivals(index: ClauseIndex, clauses: Array, tally: _Tally, graph: Array) -> None:
    work = 0
    for vertex, clause in enumerate(clauses):
        for code in clause_of(index, clause):
            if work > _WORK_PER_LITERAL * len(index.codes):
                return
            for conflict in clauses_with(index, code ^ 1):
                codes = clause_of(index, conflict)
                work += 1
                if len(codes) == 2:
                    work += _count_conflict(index, tally, graph, vertex, codes[0] ^ codes[1] ^ code)


@helper
def _count_conflict(index: ClauseIndex, tally: _Tally, graph: Array, vertex: int, code: int) -> int:
    """`code` conflicts with a literal of the vertex's clause: count a hit for each clause that has it.

    Returns the work done.
    """
    if tally.seen_by[code] == vertex:
        return 0
    tally.seen_by[code] = vertex
    for clause in clauses_with(index, code):
        rival = tally.vertex_of[clause]
        if rival >= 0 and rival != vertex:
            tally.hits[rival] = tally.hits[rival] + 1 if tally.counted_for[rival] == vertex else 1
            tally.counted_for[rival] = vertex
            if 2 * tally.hits[rival] >= len(clause_of(index, clause)):
                connect(graph, vertex, rival)
    return len(clauses_with(index, code))
