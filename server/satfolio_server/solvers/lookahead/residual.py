"""The residual formula, which is the clauses that the current assignment leaves open, and weights for its literals.

Branching favours a literal whose truth shortens many clauses. Not all shortened clauses matter equally: one counts more
if its remaining literals are likely to be false. That likelihood is estimated from the same weights, so they are
computed by a few rounds of iteration. This is known as the recursive weight heuristic.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.propagation import SIZE, Trail
from satfolio_server.jit.kernels import Array, helper

# Fields of `Residual.sizes`.
OPEN, BINARIES, TERNARIES, LONG = range(4)

_ROUNDS = 3
_BINARY_WEIGHT = 7.0
_LONG_DECAY = 0.2
_LEAST_NEED = 0.05


class Residual(NamedTuple):
    clauses: Array
    """The open clauses come first. Only they are ever reordered, so restoring their number backtracks."""
    binaries: Array
    """Rows of the free literals of the clauses that have two."""
    ternaries: Array
    long_clauses: Array
    """Rows of a clause and the number of its free literals."""
    sizes: Array
    need: Array
    """By literal code: how strongly the open clauses push it to be true. Scaled to a mean of about 1."""
    reduction: Array
    """By literal code: the weight of the clauses that its truth would shorten without making them units."""


def new_residual(index: ClauseIndex) -> Residual:
    clauses, codes = len(index.clause_starts) - 1, len(index.occurrence_starts) - 1
    return Residual(
        clauses=np.arange(clauses, dtype=np.uint32),
        binaries=np.zeros((clauses, 2), np.uint32),
        ternaries=np.zeros((clauses, 3), np.uint32),
        long_clauses=np.zeros((clauses, 2), np.uint32),
        sizes=np.array([clauses, 0, 0, 0], np.uint32),
        need=np.zeros(codes, np.float32),
        reduction=np.zeros(codes, np.float32),
    )


@helper
def _inspect(index: ClauseIndex, trail: Trail, clause: int) -> tuple[Any, Any, Any, Any]:
    """Whether a clause is satisfied, and three literals of which its free ones come first."""
    codes, is_true, one = clause_of(index, clause), trail.is_true, np.uint32(1)
    if len(codes) == 3:
        x, y, z = codes[0], codes[1], codes[2]
        return is_true[x] | is_true[y] | is_true[z], z if is_true[x ^ one] else x, z if is_true[y ^ one] else y, z
    satisfied, x, y, z = False, codes[0], codes[0], codes[0]
    for code in codes:
        satisfied |= is_true[code]
        if not is_true[code ^ one]:
            x, y, z = code, x, y
    return satisfied, x, y, z


@helper
def collect(index: ClauseIndex, trail: Trail, residual: Residual) -> None:
    """Drop satisfied clauses and sort the rest by length. Writes come before tests, to avoid branches."""
    kept = binaries = ternaries = long = np.uint64(0)
    for position in range(residual.sizes[OPEN]):
        clause = residual.clauses[position]
        length = trail.not_false[clause]
        satisfied, first, second, third = _inspect(index, trail, clause)
        if length > 3 and not satisfied:
            residual.long_clauses[long, 0], residual.long_clauses[long, 1] = clause, length
            long += np.uint64(1)
        residual.binaries[binaries, 0], residual.binaries[binaries, 1] = first, second
        binaries += np.uint64((length == 2) & ~satisfied)
        residual.ternaries[ternaries, 0], residual.ternaries[ternaries, 1] = first, second
        residual.ternaries[ternaries, 2] = third
        ternaries += np.uint64((length == 3) & ~satisfied)
        residual.clauses[position], residual.clauses[kept] = residual.clauses[kept], clause
        kept += np.uint64(not satisfied)
    residual.sizes[OPEN], residual.sizes[LONG] = kept, long
    residual.sizes[BINARIES], residual.sizes[TERNARIES] = binaries, ternaries


@helper
def weigh(index: ClauseIndex, trail: Trail, residual: Residual) -> None:
    """Fill in `reduction`."""
    for code in range(len(residual.need)):
        residual.need[code] = 1
    for _ in range(_ROUNDS):
        _sum_reductions(index, residual)
        _renew_need(trail, residual)
    _sum_reductions(index, residual)


@helper
def _sum_reductions(index: ClauseIndex, residual: Residual) -> None:
    need, reduction, one = residual.need, residual.reduction, np.uint32(1)
    for code in range(len(reduction)):
        reduction[code] = 0
    for row in range(residual.sizes[TERNARIES]):
        x, y, z = residual.ternaries[row, 0] ^ one, residual.ternaries[row, 1] ^ one, residual.ternaries[row, 2] ^ one
        need_x, need_y, need_z = need[x], need[y], need[z]
        reduction[x] += need_y * need_z
        reduction[y] += need_x * need_z
        reduction[z] += need_x * need_y
    for row in range(residual.sizes[LONG]):
        weight = _LONG_DECAY ** min(residual.long_clauses[row, 1] - 3, 20)
        for code in clause_of(index, residual.long_clauses[row, 0]):
            reduction[code ^ one] += weight


@helper
def _renew_need(trail: Trail, residual: Residual) -> None:
    """Set each literal's need to its negation's reduction, with binary clauses counted too."""
    need, reduction, one = residual.need, residual.reduction, np.uint32(1)
    for row in range(residual.sizes[BINARIES]):
        x, y = residual.binaries[row, 0] ^ one, residual.binaries[row, 1] ^ one
        reduction[x] += np.float32(_BINARY_WEIGHT) * need[y]
        reduction[y] += np.float32(_BINARY_WEIGHT) * need[x]
    total = np.float32(1e-20)
    for variable in range(len(trail.codes)):
        total += reduction[2 * variable] + reduction[2 * variable + 1]
    scale = np.float32(2 * (len(trail.codes) - trail.counters[SIZE]) / total)
    least = np.float32(_LEAST_NEED)
    for variable in range(len(trail.codes)):
        need[2 * variable] = least + scale * reduction[2 * variable + 1]
        need[2 * variable + 1] = least + scale * reduction[2 * variable]
