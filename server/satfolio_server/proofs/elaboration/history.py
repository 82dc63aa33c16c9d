"""All the clauses of a formula and its DRAT proof, and the order in which they come and go.

Clauses are numbered from 1 as they are added, so the formula's have their LRAT ids. A literal is stored as a code:
twice its variable, plus 1 if it is negated.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.steps import Steps

# A clause in the arena: its state, which propagation sets, its size, its number, and its codes without repeats.
STATE, SIZE, NUMBER, FIRST = range(4)
# Fields of `_Index.counts`.
_ARENA_USED, _CLAUSES, _EVENTS, _STEPS = range(4)


class History(NamedTuple):
    originals: int
    """The number of the formula's clauses."""
    arena: Array
    clauses: Array
    """By number, as are the next two: where the clause begins in the arena."""
    pivots: Array
    """Its first code as it was written. Propagation reorders the arena's."""
    had_repeats: Array
    events: Array
    """A clause's number where it is added, and the negative where it is deleted. Tautologies are left out."""
    most_occurrences: Array
    """By code: the most clauses that have it at any one time."""


class _Index(NamedTuple):
    """Finds the clause that a deletion means, by a hash that ignores the order of the literals."""

    buckets: Array
    next_in_bucket: Array
    hashes: Array
    occurrences: Array
    seen_in_step: Array
    counts: Array


def read_history(clauses: Array, drat: Iterable[Steps]) -> History:
    originals = len(clauses) - int(np.count_nonzero(clauses))
    blocks = [(np.ones(originals, np.int32), clauses.copy()), *((steps.ids, steps.literals) for steps in drat)]
    numbers = 1 + sum(int(np.count_nonzero(ids)) for ids, _ in blocks)
    codes = 2 + 2 * max(int(np.abs(literals).max(initial=0)) for _, literals in blocks)
    sizes = (np.diff(np.flatnonzero(literals == 0), prepend=-1) for _, literals in blocks)
    added = sum(int(size[ids > 0].sum()) for size, (ids, _) in zip(sizes, blocks, strict=True))
    if (words := added + FIRST * numbers + codes) >= 2**32:  # A deletion is read into the space after the clauses.
        raise MemoryError("the proof is too long to elaborate")
    history = History(
        originals,
        np.zeros(words, np.uint32),
        np.zeros(numbers, np.uint32),
        np.zeros(numbers, np.uint32),
        np.zeros(numbers, np.bool_),
        np.empty(sum(len(ids) for ids, _ in blocks), np.int32),
        np.zeros(codes, np.int32),
    )
    table = np.zeros(numbers, np.int32), np.zeros(numbers, np.int32), np.zeros(numbers, np.uint64)
    index = _Index(*table, np.zeros(codes, np.int32), np.zeros(codes, np.int64), np.array([1, 0, 0, 0], np.int64))
    blocks.reverse()
    while blocks:
        _read(history, index, *blocks.pop())
    return history._replace(events=history.events[: index.counts[_EVENTS]])


@helper
def _scrambled(code: int) -> np.uint64:
    bits = np.uint64(code) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return bits ^ bits >> np.uint64(32)


@helper
def _unlink(index: _Index, digest: np.uint64) -> int:
    """The number of a clause with this hash, which is then forgotten, or 0."""
    bucket = digest % np.uint64(len(index.buckets))
    before, number = 0, index.buckets[bucket]
    while number and index.hashes[number] != digest:
        before, number = number, index.next_in_bucket[number]
    if before:
        index.next_in_bucket[before] = index.next_in_bucket[number]
    else:
        index.buckets[bucket] = index.next_in_bucket[number]
    return int(number)


@kernel
def _read(history: History, index: _Index, ids: Array, literals: Array) -> None:
    arena, counts, position = history.arena, index.counts, 0
    for is_addition in ids:
        counts[_STEPS] += 1
        clause, start, size, digest, is_tautology = counts[_ARENA_USED], position, 0, np.uint64(0), False
        while literals[position]:
            code = 2 * abs(literals[position]) + (literals[position] < 0)
            if index.seen_in_step[code] != counts[_STEPS]:
                index.seen_in_step[code], arena[clause + FIRST + size] = counts[_STEPS], code
                is_tautology |= index.seen_in_step[code ^ 1] == counts[_STEPS]
                size, digest = size + 1, digest + _scrambled(code)
            position += 1
        position += 1
        counts[_CLAUSES] += is_addition
        number = counts[_CLAUSES] if is_addition else _unlink(index, digest)
        if is_tautology or not number:
            continue
        history.events[counts[_EVENTS]] = number if is_addition else -number
        counts[_EVENTS] += 1
        for place in range(clause + FIRST, clause + FIRST + size):
            code = arena[place]
            index.occurrences[code] += 1 if is_addition else -1
            history.most_occurrences[code] = max(history.most_occurrences[code], index.occurrences[code])
        if is_addition:
            arena[clause + STATE], arena[clause + SIZE], arena[clause + NUMBER] = 0, size, number
            history.clauses[number], history.pivots[number] = clause, arena[clause + FIRST] if size else 0
            history.had_repeats[number] = size < position - 1 - start
            bucket = digest % np.uint64(len(index.buckets))
            index.hashes[number], index.next_in_bucket[number] = digest, index.buckets[bucket]
            index.buckets[bucket] = number
            counts[_ARENA_USED] += FIRST + size
