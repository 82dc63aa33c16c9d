"""Guesses a symmetry that maps one literal to another, and moves few others.

The source is individualised in one copy of the partition and the target in another, and both are refined. This repeats
with further pairs until every cell is a single vertex or the same on both sides, when the permutation can be read off.
Stopping there, as saucy does (Darga, Sakallah and Markov, 2008), is quick because most symmetries of a formula move few
literals. There is no backtracking, so a symmetry can be missed.
"""

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.transforms.symmetry.refinement import WORK, Partition, Refiner, individualise

_SETTLED, _MISMATCH = -1, -2


def guess_images(refiner: Refiner, partition: Partition, literals: int, source: int, target: int) -> Array | None:
    """Each literal's image, still to be verified. `source` and `target` share a cell."""
    left, right = partition.copy(), partition.copy()
    refiner.counters[WORK] += len(partition.cell_of) // 4
    # A guess may take as many steps as there are literals, each of which reads them all.
    most_work = refiner.counters[WORK] + 40 * len(refiner.neighbours) + 1_000_000
    if not _refine_in_step(refiner, left, right, literals, source, target, most_work):
        return None
    cells = left.cell_of[:literals]
    return np.where(left.size_of[cells] == 1, right.vertex_at[cells], np.arange(literals))


@kernel
def _refine_in_step(
    refiner: Refiner, left: Partition, right: Partition, literals: int, source: int, target: int, most_work: int
) -> bool:
    while source >= 0 and refiner.counters[WORK] < most_work:
        individualise(refiner, left, source)
        individualise(refiner, right, target)
        refiner.counters[WORK] += literals // 4
        source, target = _next_pair(left, right, literals)
    return source == _SETTLED


@helper
def _next_pair(left: Partition, right: Partition, literals: int) -> tuple[int, int]:
    """The next literal and image to individualise, from a cell whose two sides differ.

    If the sides differ in just one literal each, pairing those closes a cycle of the permutation, which is cheapest.
    But if some cell's sides have nothing in common, any pairing there would be arbitrary. In that case we first map a
    literal that two sides share to itself, since the refinement that follows may tell that cell's literals apart.
    """
    closing = staying = arbitrary = (_SETTLED, _SETTLED)
    cell = 0
    while cell < literals:
        size = int(left.size_of[cell])
        if size != right.size_of[cell]:
            return _MISMATCH, _MISMATCH
        if size > 1:
            unshared_count, unshared, common = _compare(left, right, cell)
            if unshared_count == size:
                arbitrary = unshared, _compare(right, left, cell)[1]
            elif unshared_count:
                staying = common, common
                if unshared_count == 1:
                    closing = unshared, _compare(right, left, cell)[1]
        cell += size
    if closing[0] >= 0 and arbitrary[0] < 0:
        return closing
    return staying if staying[0] >= 0 else arbitrary


@helper
def _compare(side: Partition, other: Partition, cell: int) -> tuple[int, int, int]:
    """How many of a cell's literals the other side's cell lacks, one of those, and one that it has."""
    unshared_count, unshared, common = 0, -1, -1
    for vertex in side.vertex_at[cell : cell + side.size_of[cell]]:
        if other.cell_of[vertex] == cell:
            common = vertex
        else:
            unshared_count, unshared = unshared_count + 1, vertex
    return unshared_count, unshared, common
