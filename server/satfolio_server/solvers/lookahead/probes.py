"""Failed-literal probing on 256 literals at once.

A probe assumes a literal and propagates it. On a conflict the literal has failed, and its negation holds. Otherwise,
what it implied shows how good a decision it would be. Each probe has a lane: one bit position in every literal's block
of 256 bits. A sweep over the binary and ternary clauses propagates in all lanes with a few bitwise operations a clause,
and nothing has to be undone. Sweeps are few and skip long clauses, so they can miss a failed literal, but never report
a wrong one.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.formula.propagation import Trail, is_free
from satfolio_server.jit.blocks import BITS, WORDS, include, lowest_bit, new_blocks, no_bits, read, write
from satfolio_server.jit.kernels import Array, helper
from satfolio_server.solvers.lookahead.residual import BINARIES, TERNARIES, Residual

_MOST_IMPLICATIONS = 7
_BINARY_SWEEPS = 2
# Makes each implied literal count for something, also where only binary clauses are left.
_LEAST_REDUCTION = 0.1

# Rows of `Probes.failed`.
_ALL_FAILED, NEWLY_FAILED = range(2)


class Probes(NamedTuple):
    codes: Array
    """By lane: the literal assumed in it."""
    true_in: Array
    """By literal code: the lanes in which it is implied."""
    failed: Array
    """The lanes with a conflict."""
    implications: Array
    """By literal code: the number of binary clauses that it makes units."""
    lane_impact: Array
    impact: Array
    """By literal code: the reduction of the literal and of all that it implies."""


def new_probes(variables: int) -> Probes:
    return Probes(
        codes=np.zeros(BITS + 1, np.uint32),
        true_in=new_blocks(2 * variables),
        failed=new_blocks(2),
        implications=np.zeros(2 * variables, np.uint32),
        lane_impact=np.zeros(BITS, np.float32),
        impact=np.zeros(2 * variables, np.float32),
    )


@helper
def preselect(residual: Residual, probes: Probes) -> int:
    """Give lanes to the literals with most implications. Returns the number of lanes in use."""
    counts = probes.implications
    for code in range(len(counts)):
        counts[code] = 0
    for row in range(residual.sizes[BINARIES]):
        counts[residual.binaries[row, 0] ^ np.uint32(1)] += 1
        counts[residual.binaries[row, 1] ^ np.uint32(1)] += 1
    least = 1
    while _count_above(counts, least) > BITS and least < _MOST_IMPLICATIONS:
        least += 1
    spare, lanes = BITS - _count_above(counts, least), 0
    for code in range(len(counts)):
        is_tie = counts[code] == least
        probes.codes[np.uint32(lanes)] = code
        lanes += ((counts[code] > least) | (is_tie & (spare > 0))) & (lanes < BITS)
        spare -= is_tie
    return lanes


@helper
def _count_above(counts: Array, bound: int) -> int:
    above = 0
    for code in range(len(counts)):
        above += counts[code] > bound
    return above


@helper
def start_lanes(probes: Probes, lanes: int) -> None:
    for code in range(len(probes.true_in)):
        write(probes.true_in, code, no_bits())
    for lane in range(lanes):
        probes.true_in[probes.codes[lane], lane >> 6] |= np.uint64(1) << np.uint64(lane & 63)
    write(probes.failed, _ALL_FAILED, no_bits())


@helper
def look_further(residual: Residual, probes: Probes) -> None:
    """Propagate a few steps in all lanes, and note which have failed."""
    true_in = probes.true_in
    for _ in range(_BINARY_SWEEPS):
        _sweep_binaries(residual, true_in)
    _sweep_ternaries(residual, true_in)
    failed = no_bits()
    for code in range(0, len(true_in), 2):
        failed = failed | (read(true_in, code) & read(true_in, code + 1))
    write(probes.failed, NEWLY_FAILED, failed & ~read(probes.failed, _ALL_FAILED))
    write(probes.failed, _ALL_FAILED, failed)


@helper
def _sweep_binaries(residual: Residual, true_in: Array) -> None:
    for row in range(residual.sizes[BINARIES]):
        x, y = residual.binaries[row, 0], residual.binaries[row, 1]
        include(true_in, x, read(true_in, y ^ 1))
        include(true_in, y, read(true_in, x ^ 1))


@helper
def _sweep_ternaries(residual: Residual, true_in: Array) -> None:
    for row in range(residual.sizes[TERNARIES]):
        x, y, z = residual.ternaries[row, 0], residual.ternaries[row, 1], residual.ternaries[row, 2]
        not_x, not_y, not_z = read(true_in, x ^ 1), read(true_in, y ^ 1), read(true_in, z ^ 1)
        include(true_in, x, not_y & not_z)
        include(true_in, y, not_x & not_z)
        include(true_in, z, not_x & not_y)


@helper
def measure_impact(trail: Trail, residual: Residual, probes: Probes, lanes: int) -> None:
    """A literal without a lane is credited with its direct implications only."""
    for lane in range(lanes):
        probes.lane_impact[lane] = 0
    for code in range(len(probes.impact)):
        probes.impact[code] = reduction = residual.reduction[code] + np.float32(_LEAST_REDUCTION)
        if not is_free(trail, code):
            continue
        for word in range(WORDS):
            bits = probes.true_in[code, word] & ~probes.failed[_ALL_FAILED, word]
            while bits:
                probes.lane_impact[np.uint32(64 * word + lowest_bit(bits))] += reduction
                bits &= bits - np.uint64(1)
    for row in range(residual.sizes[BINARIES]):
        x, y = residual.binaries[row, 0], residual.binaries[row, 1]
        probes.impact[x ^ np.uint32(1)] += residual.reduction[y]
        probes.impact[y ^ np.uint32(1)] += residual.reduction[x]
    for lane in range(lanes):
        probes.impact[probes.codes[lane]] = probes.lane_impact[lane]
