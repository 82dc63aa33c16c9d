"""Chooses the base: the literals that the stabiliser chain fixes, and that come first in the lexicographic order.

The breaking clauses favour making base literals true, so they prune most if those literals fit together in one partial
solution. The base is therefore chosen like the decisions of a greedy search, with unit propagation after each. The next
literal comes from the open clause that has lost the most literals, much as DSATUR (Brélaz, 1979) picks the vertex with
the fewest colours left. A group of clauses that compete like pigeons (see `counting.rivals`) goes first. The breaking
clauses then tend to force the base outright: pigeon i into hole i, or a clique's vertex i to colour i.
"""

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.propagation import SIZE, Trail, assume, is_free, new_trail, undo
from satfolio_server.jit.kernels import Array, kernel
from satfolio_server.solvers.counting.rivals import rival_groups


class Dive:
    def __init__(self, index: ClauseIndex) -> None:
        self._index, self._trail = index, new_trail(index)
        lengths = np.diff(index.clause_starts)
        literals = len(self._trail.is_true)
        weights = np.bincount(index.codes, np.repeat(0.5 ** np.minimum(lengths, 30), lengths), literals)
        self.impact = weights[np.arange(literals) ^ 1]
        """By literal: the Jeroslow-Wang weight of the clauses that its truth shortens."""
        self._is_costly = self.impact >= weights
        """By literal: whether its truth shortens at least as much weight of clauses as it satisfies."""
        self._choice_clauses = np.flatnonzero(
            np.logical_or.reduceat(self._is_costly[index.codes], index.clause_starts[:-1])
        )
        self._bonus = np.ones(len(lengths), np.int64)
        for group in rival_groups(index)[:1]:
            self._bonus[group] += lengths.max()

    def choose(self, candidates: Array) -> int:
        is_true = self._trail.is_true
        urgency = np.zeros(len(is_true), np.int64)
        _rate_urgency(self._index, self._trail, self._choice_clauses, self._is_costly, self._bonus, urgency)
        for merit in (urgency, ~is_true[np.arange(len(is_true)) ^ 1], self.impact):
            candidates = candidates[merit[candidates] == merit[candidates].max()]
        _assume_if_consistent(self._index, self._trail, int(candidates[0]))
        return int(candidates[0])


@kernel
def _rate_urgency(
    index: ClauseIndex, trail: Trail, choice_clauses: Array, is_costly: Array, bonus: Array, urgency: Array
) -> None:
    """Rate each free literal by the most urgent clause that contains it: the more false literals, the more urgent.

    A clause counts only if it is not yet satisfied and all its free literals are costly, so that it forces a real
    choice.
    """
    for clause in choice_clauses:
        codes, is_urgent = clause_of(index, clause), True
        for code in codes:
            is_urgent &= trail.is_true[code ^ 1] or (is_costly[code] and not trail.is_true[code])
        if is_urgent:
            for code in codes:
                if is_free(trail, code):
                    urgency[code] = max(urgency[code], bonus[clause] + len(codes) - trail.not_false[clause])


@kernel
def _assume_if_consistent(index: ClauseIndex, trail: Trail, code: int) -> None:
    size = trail.counters[SIZE]
    if is_free(trail, code) and not assume(index, trail, code):
        undo(index, trail, size)
