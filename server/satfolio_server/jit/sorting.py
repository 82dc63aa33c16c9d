"""Sorting for kernels, which cannot use numba's own because it allocates."""

from satfolio_server.jit.kernels import Array, helper


@helper
def sort(keys: Array, count: int) -> None:
    """Shell's sort of the first `count` keys."""
    gap = count
    while gap > 1:
        gap = max(1, gap * 5 // 14)
        for position in range(gap, count):
            key, hole = keys[position], position
            while hole >= gap and keys[hole - gap] > key:
                keys[hole] = keys[hole - gap]
                hole -= gap
            keys[hole] = key
