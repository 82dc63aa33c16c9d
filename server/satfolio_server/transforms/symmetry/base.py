"""Chooses the literals that symmetry breaking will favour, in order: the base.

The base is a dive towards a solution. Each literal is taken from the most shortened clause that
still needs one, as DSATUR (Brélaz, 1979) picks vertices, and from a clique of rival clauses first.
Breaking then tends to force these literals outright: pigeon i into hole i, a clique's vertex i to colour i.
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
        self._decisive = self.impact >= weights
        self._demands = np.flatnonzero(np.logical_or.reduceat(self._decisive[index.codes], index.clause_starts[:-1]))
        self._bonus = np.ones(len(lengths), np.int64)
        for group in rival_groups(index)[:1]:
            self._bonus[group] += lengths.max()

    def choose(self, candidates: Array) -> int:
        is_true = self._trail.is_true
        urgency = np.zeros(len(is_true), np.int64)
        _rate_urgency(self._index, self._trail, self._demands, self._decisive, self._bonus, urgency)
        for merit in (urgency, ~is_true[np.arange(len(is_true)) ^ 1], self.impact):
            candidates = candidates[merit[candidates] == merit[candidates].max()]
        _assume_if_consistent(self._index, self._trail, int(candidates[0]))
        return int(candidates[0])


@kernel
def _rate_urgency(
    index: ClauseIndex, trail: Trail, demands: Array, decisive: Array, bonus: Array, urgency: Array
) -> None:
    """Only open clauses count, and only those that no harmless literal could satisfy."""
    for clause in demands:
        codes, pressing = clause_of(index, clause), True
        for code in codes:
            pressing &= trail.is_true[code ^ 1] or (decisive[code] and not trail.is_true[code])
        if pressing:
            for code in codes:
                if is_free(trail, code):
                    urgency[code] = max(urgency[code], bonus[clause] + len(codes) - trail.not_false[clause])


@kernel
def _assume_if_consistent(index: ClauseIndex, trail: Trail, code: int) -> None:
    size = trail.counters[SIZE]
    if is_free(trail, code) and not assume(index, trail, code):
        undo(index, trail, size)
