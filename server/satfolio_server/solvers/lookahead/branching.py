"""Chooses a branching variable for every lane of a batch, by counting occurrences in short clauses.

A literal's weight counts the unsatisfied clauses that contain it, with shorter ones counting more. The variable with
the largest product of its two weights shortens many clauses in both branches, which keeps the tree small.
"""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.blocks import has_bits, include, new_blocks, no_bits, read, repeated, write
from satfolio_server.jit.kernels import Array, helper
from satfolio_server.solvers.lookahead import sliced
from satfolio_server.solvers.lookahead.batch import LONGEST, Batch

_LENGTHS_COUNTED = 3


class Scores(NamedTuple):
    lengths: Array
    """By binary digit and open row: the number of free literals, or 0 where the clause is satisfied."""
    masks: Array
    """By open row: the lanes in which it has the length being counted. The last stays empty."""
    occurrences: Array
    """By literal code: the open rows that contain it, padded to a multiple of `sliced.GROUP` with the empty mask."""
    occurrence_counts: Array
    weights: Array
    """By literal code: its weight in each lane, as a bit-sliced number (see `sliced`)."""
    products: Array
    chosen: Array
    """By literal code: the lanes that split on its variable and try it first."""


def new_scores(index: ClauseIndex) -> Scores:
    clauses, codes = len(index.clause_starts) - 1, len(index.occurrence_starts) - 1
    return Scores(
        lengths=new_blocks(3 * clauses),
        masks=new_blocks(clauses + 1),
        occurrences=np.zeros((codes, int(np.diff(index.occurrence_starts).max()) + sliced.GROUP), np.uint16),
        occurrence_counts=np.zeros(codes, np.uint32),
        weights=new_blocks(codes, sliced.DIGITS),
        products=new_blocks(2, 2 * sliced.DIGITS),
        chosen=new_blocks(codes),
    )


@helper
def measure_lengths(batch: Batch, scores: Scores, count: int, width: int) -> tuple[Any, Any]:
    """Fill in `scores.lengths`. Returns the lanes with a false clause, and those with a clause not yet satisfied."""
    failed = unfinished = no_bits()
    for row in range(count):
        satisfied = ones = twos = fours = no_bits()
        for column in range(width):
            code = batch.open_rows[row, column]
            satisfied = satisfied | read(batch.true_in, code)
            free = ~read(batch.true_in, code ^ 1)
            ones, twos, fours = ones ^ free, twos ^ (ones & free), fours | (twos & ones & free)
        failed, unfinished = failed | ~(ones | twos | fours), unfinished | ~satisfied
        write(scores.lengths, 3 * row, ones & ~satisfied)
        write(scores.lengths, 3 * row + 1, twos & ~satisfied)
        write(scores.lengths, 3 * row + 2, fours & ~satisfied)
    return failed, unfinished


@helper
def list_occurrences(batch: Batch, scores: Scores, count: int, width: int) -> None:
    counts = scores.occurrence_counts
    for code in range(len(counts)):
        counts[code] = 0
    for row in range(count):
        for column in range(width):
            code = batch.open_rows[row, column]
            if code < len(counts):
                scores.occurrences[code, counts[code]] = row
                counts[code] += 1
    for code in range(len(scores.weights)):
        for spare in range(sliced.GROUP):
            scores.occurrences[code, counts[code] + spare] = len(scores.masks) - 1


@helper
def _free_in(batch: Batch, code: int) -> Any:
    return ~(read(batch.true_in, code) | read(batch.true_in, code ^ 1))


@helper
def _mask_length(scores: Scores, count: int, length: int) -> Any:
    """Returns the lanes in which some clause has the length."""
    found = no_bits()
    for row in range(count):
        mask = ~no_bits()
        for digit in range(3):
            mask = mask & (read(scores.lengths, 3 * row + digit) ^ repeated((length >> digit & 1) - 1))
        write(scores.masks, row, mask)
        found = found | mask
    return found


@helper
def weigh(batch: Batch, scores: Scores, count: int, lanes: Any) -> None:
    """A clause counts four times as much as one that is a literal longer. Weights are made odd, so none is 0."""
    for code in range(len(scores.weights)):
        sliced.clear(scores.weights[code])
    counted = 0
    for length in range(2, LONGEST + 1):
        if counted < _LENGTHS_COUNTED and has_bits(_mask_length(scores, count, length) & lanes):
            counted += 1
            for code in range(len(scores.weights)):
                if has_bits(_free_in(batch, code) & lanes):
                    rows, size = scores.occurrences[code], scores.occurrence_counts[code]
                    sliced.shift_in_count(scores.weights[code], scores.masks, rows, size)
    for code in range(len(scores.weights)):
        include(scores.weights[code], 0, ~no_bits())


@helper
def choose(batch: Batch, scores: Scores, lanes: Any) -> None:
    """Take the free variable with the greatest product of weights, and its heavier literal first."""
    product, best = scores.products[0], scores.products[1]
    sliced.clear(best)
    for code in range(0, len(scores.chosen), 2):
        better, positive = _free_in(batch, code) & lanes, no_bits()
        if has_bits(better):
            sliced.multiply(scores.weights[code], scores.weights[code + 1], product)
            better = better & sliced.at_least(product, best)
            sliced.copy_lanes(product, best, better)
            positive = sliced.at_least(scores.weights[code], scores.weights[code + 1])
        write(scores.chosen, code, better & positive)
        write(scores.chosen, code + 1, better & ~positive)
    for code in range(len(scores.chosen) - 1, -1, -1):
        write(scores.chosen, code, read(scores.chosen, code) & lanes)
        lanes = lanes & ~read(scores.chosen, code)
