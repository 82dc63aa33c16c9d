"""The clauses that an assignment leaves open, and the weights of their literals.

The weights are the recursive ones of Mijnders, de Wilde and Heule (2010): a literal is needed the more,
the more short clauses hold it beside literals whose negations are needed.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.formula.propagation import SIZE, Trail
from satfolio_server.jit.kernels import Array, helper

# Fields of `Residue.sizes`.
OPEN, BINARIES, TERNARIES, LONG = range(4)

_ROUNDS = 3
_BINARY_WEIGHT = 7.0
_LONG_DECAY = 0.2
_LEAST_NEED = 0.05


class Residue(NamedTuple):
    clauses: Array
    """The open clauses come first. Only they are ever reordered, so restoring their number backtracks."""
    binaries: Array
    """Rows of the free literals of the clauses that have two."""
    ternaries: Array
    long_clauses: Array
    """Rows of a clause and the number of its free literals."""
    sizes: Array
    need: Array
    """By literal code, with a mean of about 1."""
    strain: Array
    """By literal code: the weight of the clauses that it would shorten without making them units."""


def new_residue(index: ClauseIndex) -> Residue:
    clauses, codes = len(index.clause_starts) - 1, len(index.occurrence_starts) - 1
    return Residue(
        clauses=np.arange(clauses, dtype=np.uint32),
        binaries=np.zeros((clauses, 2), np.uint32),
        ternaries=np.zeros((clauses, 3), np.uint32),
        long_clauses=np.zeros((clauses, 2), np.uint32),
        sizes=np.array([clauses, 0, 0, 0], np.uint32),
        need=np.zeros(codes, np.float32),
        strain=np.zeros(codes, np.float32),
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
def collect(index: ClauseIndex, trail: Trail, residue: Residue) -> None:
    """Drop satisfied clauses and sort the rest by length. Writes come before tests, to avoid branches."""
    kept = binaries = ternaries = long = np.uint64(0)
    for position in range(residue.sizes[OPEN]):
        clause = residue.clauses[position]
        length = trail.not_false[clause]
        satisfied, first, second, third = _inspect(index, trail, clause)
        if length > 3 and not satisfied:
            residue.long_clauses[long, 0], residue.long_clauses[long, 1] = clause, length
            long += np.uint64(1)
        residue.binaries[binaries, 0], residue.binaries[binaries, 1] = first, second
        binaries += np.uint64((length == 2) & ~satisfied)
        residue.ternaries[ternaries, 0], residue.ternaries[ternaries, 1] = first, second
        residue.ternaries[ternaries, 2] = third
        ternaries += np.uint64((length == 3) & ~satisfied)
        residue.clauses[position], residue.clauses[kept] = residue.clauses[kept], clause
        kept += np.uint64(not satisfied)
    residue.sizes[OPEN], residue.sizes[LONG] = kept, long
    residue.sizes[BINARIES], residue.sizes[TERNARIES] = binaries, ternaries


@helper
def weigh(index: ClauseIndex, trail: Trail, residue: Residue) -> None:
    """Fill in `strain`."""
    for code in range(len(residue.need)):
        residue.need[code] = 1
    for _ in range(_ROUNDS):
        _sum_strain(index, residue)
        _renew_need(trail, residue)
    _sum_strain(index, residue)


@helper
def _sum_strain(index: ClauseIndex, residue: Residue) -> None:
    need, strain, one = residue.need, residue.strain, np.uint32(1)
    for code in range(len(strain)):
        strain[code] = 0
    for row in range(residue.sizes[TERNARIES]):
        x, y, z = residue.ternaries[row, 0] ^ one, residue.ternaries[row, 1] ^ one, residue.ternaries[row, 2] ^ one
        need_x, need_y, need_z = need[x], need[y], need[z]
        strain[x] += need_y * need_z
        strain[y] += need_x * need_z
        strain[z] += need_x * need_y
    for row in range(residue.sizes[LONG]):
        weight = _LONG_DECAY ** min(residue.long_clauses[row, 1] - 3, 20)
        for code in clause_of(index, residue.long_clauses[row, 0]):
            strain[code ^ one] += weight


@helper
def _renew_need(trail: Trail, residue: Residue) -> None:
    """A literal is needed as much as its negation would strain, now counting binary clauses too."""
    need, strain, one = residue.need, residue.strain, np.uint32(1)
    for row in range(residue.sizes[BINARIES]):
        x, y = residue.binaries[row, 0] ^ one, residue.binaries[row, 1] ^ one
        strain[x] += np.float32(_BINARY_WEIGHT) * need[y]
        strain[y] += np.float32(_BINARY_WEIGHT) * need[x]
    total = np.float32(1e-20)
    for variable in range(len(trail.codes)):
        total += strain[2 * variable] + strain[2 * variable + 1]
    scale = np.float32(2 * (len(trail.codes) - trail.counters[SIZE]) / total)
    least = np.float32(_LEAST_NEED)
    for variable in range(len(trail.codes)):
        need[2 * variable] = least + scale * strain[2 * variable + 1]
        need[2 * variable + 1] = least + scale * strain[2 * variable]
