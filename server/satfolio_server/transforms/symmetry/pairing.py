"""Guesses a symmetry that maps one literal to another, and moves little else.

Two copies of a partition are refined side by side until every cell is a single vertex or the same
on both sides, as in saucy (Darga, Sakallah and Markov, 2008). There is no backtracking.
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
    """A literal and its image, from a cell that differs between the sides.

    Where the sides differ in one literal, pairing those closes a cycle, which is cheapest. But a cell
    whose sides share nothing gives no hint how to pair them, so while there is one, literals that can
    stay where they are come first: fixing them tells its members apart.
    """
    closing = staying = blind = (_SETTLED, _SETTLED)
    cell = 0
    while cell < literals:
        size = int(left.size_of[cell])
        if size != right.size_of[cell]:
            return _MISMATCH, _MISMATCH
        if size > 1:
            strays, stray, common = _compare(left, right, cell)
            if strays == size:
                blind = stray, _compare(right, left, cell)[1]
            elif strays:
                staying = common, common
                if strays == 1:
                    closing = stray, _compare(right, left, cell)[1]
        cell += size
    if closing[0] >= 0 and blind[0] < 0:
        return closing
    return staying if staying[0] >= 0 else blind


@helper
def _compare(side: Partition, other: Partition, cell: int) -> tuple[int, int, int]:
    """How many of a cell's literals the other side's cell lacks, one of those, and one that it has."""
    strays, stray, common = 0, -1, -1
    for vertex in side.vertex_at[cell : cell + side.size_of[cell]]:
        if other.cell_of[vertex] == cell:
            common = vertex
        else:
            strays, stray = strays + 1, vertex
    return strays, stray, common
