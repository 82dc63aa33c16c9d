"""Chooses a variable for every lane of a batch, by weighted occurrences in the lane's shortest open clauses."""

from typing import Any, NamedTuple

import numpy as np

from satfolio_server.formula.index import ClauseIndex
from satfolio_server.jit.blocks import has_bits, include, new_blocks, no_bits, read, repeated, write
from satfolio_server.jit.kernels import Array, helper
from satfolio_server.solvers.lookahead import sliced
from satfolio_server.solvers.lookahead.batch import LONGEST, Batch

_LENGTHS_COUNTED = 3


class Census(NamedTuple):
    lengths: Array
    """By binary digit and open row: the number of free literals, or 0 where the clause is satisfied."""
    masks: Array
    """By open row: the lanes in which it has the length being counted. The last stays empty."""
    occurrences: Array
    """By literal code: its open rows, padded to whole groups with the empty mask's."""
    occurrence_counts: Array
    weights: Array
    """By literal code, a sliced number."""
    products: Array
    chosen: Array
    """By literal code: the lanes that split on its variable and try it first."""


def new_census(index: ClauseIndex) -> Census:
    clauses, codes = len(index.clause_starts) - 1, len(index.occurrence_starts) - 1
    return Census(
        lengths=new_blocks(3 * clauses),
        masks=new_blocks(clauses + 1),
        occurrences=np.zeros((codes, int(np.diff(index.occurrence_starts).max()) + sliced.GROUP), np.uint16),
        occurrence_counts=np.zeros(codes, np.uint32),
        weights=new_blocks(codes, sliced.DIGITS),
        products=new_blocks(2, 2 * sliced.DIGITS),
        chosen=new_blocks(codes),
    )


@helper
def measure_lengths(batch: Batch, census: Census, count: int, width: int) -> tuple[Any, Any]:
    """Returns the lanes with a false clause, and those with one that is not satisfied."""
    failed = unfinished = no_bits()
    for row in range(count):
        satisfied = ones = twos = fours = no_bits()
        for column in range(width):
            code = batch.open_rows[row, column]
            satisfied = satisfied | read(batch.true_in, code)
            free = ~read(batch.true_in, code ^ 1)
            ones, twos, fours = ones ^ free, twos ^ (ones & free), fours | (twos & ones & free)
        failed, unfinished = failed | ~(ones | twos | fours), unfinished | ~satisfied
        write(census.lengths, 3 * row, ones & ~satisfied)
        write(census.lengths, 3 * row + 1, twos & ~satisfied)
        write(census.lengths, 3 * row + 2, fours & ~satisfied)
    return failed, unfinished


@helper
def list_occurrences(batch: Batch, census: Census, count: int, width: int) -> None:
    counts = census.occurrence_counts
    for code in range(len(counts)):
        counts[code] = 0
    for row in range(count):
        for column in range(width):
            code = batch.open_rows[row, column]
            if code < len(counts):
                census.occurrences[code, counts[code]] = row
                counts[code] += 1
    for code in range(len(census.weights)):
        for spare in range(sliced.GROUP):
            census.occurrences[code, counts[code] + spare] = len(census.masks) - 1


@helper
def _free_in(batch: Batch, code: int) -> Any:
    return ~(read(batch.true_in, code) | read(batch.true_in, code ^ 1))


@helper
def _mask_length(census: Census, count: int, length: int) -> Any:
    """Returns the lanes in which some clause has the length."""
    found = no_bits()
    for row in range(count):
        mask = ~no_bits()
        for digit in range(3):
            mask = mask & (read(census.lengths, 3 * row + digit) ^ repeated((length >> digit & 1) - 1))
        write(census.masks, row, mask)
        found = found | mask
    return found


@helper
def weigh(batch: Batch, census: Census, count: int, lanes: Any) -> None:
    """A clause counts four times as much as one that is a literal longer. Weights are made odd, so none is 0."""
    for code in range(len(census.weights)):
        sliced.clear(census.weights[code])
    counted = 0
    for length in range(2, LONGEST + 1):
        if counted < _LENGTHS_COUNTED and has_bits(_mask_length(census, count, length) & lanes):
            counted += 1
            for code in range(len(census.weights)):
                if has_bits(_free_in(batch, code) & lanes):
                    rows, size = census.occurrences[code], census.occurrence_counts[code]
                    sliced.shift_in_count(census.weights[code], census.masks, rows, size)
    for code in range(len(census.weights)):
        include(census.weights[code], 0, ~no_bits())


@helper
def choose(batch: Batch, census: Census, lanes: Any) -> None:
    """Take the free variable with the greatest product of weights, and its heavier literal first."""
    product, best = census.products[0], census.products[1]
    sliced.clear(best)
    for code in range(0, len(census.chosen), 2):
        better, positive = _free_in(batch, code) & lanes, no_bits()
        if has_bits(better):
            sliced.multiply(census.weights[code], census.weights[code + 1], product)
            better = better & sliced.at_least(product, best)
            sliced.copy_lanes(product, best, better)
            positive = sliced.at_least(census.weights[code], census.weights[code + 1])
        write(census.chosen, code, better & positive)
        write(census.chosen, code + 1, better & ~positive)
    for code in range(len(census.chosen) - 1, -1, -1):
        write(census.chosen, code, read(census.chosen, code) & lanes)
        lanes = lanes & ~read(census.chosen, code)
