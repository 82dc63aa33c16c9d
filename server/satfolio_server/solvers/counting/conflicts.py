"""At-most-one constraints, as cliques among literals that cannot be true together.

Binary clauses state such conflicts directly. Unit propagation also finds those that an encoding
routes through auxiliary variables.
"""

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of, clauses_with
from satfolio_server.formula.propagation import SIZE, WORK, Trail, assume, new_trail, undo
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.solvers.counting.cliques import MOST_VERTICES, connect, covering_cliques, new_graph
from satfolio_server.solvers.counting.constraints import AtLeast

_MOST_PROPAGATION = 3_000_000


def candidate_literals(index: ClauseIndex) -> Array:
    """The literals among which to look for at-most-one constraints: those that may put a pigeon in a hole.

    They are the literals of clauses longer than two. A binary clause counts too if each of its literals is one of those
    or occurs nowhere else, as for a pigeon with two holes. That leaves out the auxiliary literals of an encoding.
    """
    lengths = np.diff(index.clause_starts)
    wanted = np.zeros(len(index.occurrence_starts) - 1, np.bool_)
    wanted[index.codes[np.repeat(lengths > 2, lengths)]] = True
    starts = index.clause_starts[:-1][lengths == 2]
    first, second = index.codes[starts], index.codes[starts + 1]
    eligible = wanted | (np.diff(index.occurrence_starts) == 1)
    both_eligible = eligible[first] & eligible[second]
    wanted[first[both_eligible]] = wanted[second[both_eligible]] = True
    return np.flatnonzero(wanted)


def at_most_ones(index: ClauseIndex, literals: Array, propagate: bool) -> AtLeast:
    """At-most-one constraints among the literals, or none if there are too many literals to search.

    At most one of n literals is expressed as at least n - 1 of their negations.
    """
    if len(literals) > MOST_VERTICES:
        literals = literals[:0]
    vertex_of = np.full(len(index.occurrence_starts) - 1, -1, np.int64)
    vertex_of[literals] = np.arange(len(literals))
    graph = new_graph(len(literals))
    _connect_direct(index, literals, vertex_of, graph)
    if propagate:
        _connect_implied(index, new_trail(index), literals, vertex_of, graph)
    clique_vertices, sizes = covering_cliques(graph)
    return AtLeast(literals[clique_vertices] ^ 1, sizes, sizes - 1)


@kernel
def _connect_direct(index: ClauseIndex, literals: Array, vertex_of: Array, graph: Array) -> None:
    for vertex, code in enumerate(literals):
        for clause in clauses_with(index, code ^ 1):
            codes = clause_of(index, clause)
            if len(codes) == 2 and vertex_of[codes[0] ^ codes[1] ^ code] >= 0:
                connect(graph, vertex, vertex_of[codes[0] ^ codes[1] ^ code])


@kernel
def _connect_implied(index: ClauseIndex, trail: Trail, literals: Array, vertex_of: Array, graph: Array) -> None:
    """What a literal implies follows from it even if propagation ends in a conflict."""
    for vertex, code in enumerate(literals):
        if trail.counters[WORK] > _MOST_PROPAGATION:
            return
        assume(index, trail, code)
        for implied in trail.codes[1 : trail.counters[SIZE]]:
            if vertex_of[implied ^ 1] >= 0:
                connect(graph, vertex, vertex_of[implied ^ 1])
        undo(index, trail, 0)
