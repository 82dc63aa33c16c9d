"""Writes a function of up to five inputs as a short sum of products, whose cubes become its clauses.

Each cube grows from a row that is not yet covered until it is prime, and cubes that the others make redundant are
dropped. A cube is one number: the inputs that it mentions, plus 256 times the values that it gives them.
"""

from satfolio_server.circuits.tables import column
from satfolio_server.jit.blocks import lowest_bit
from satfolio_server.jit.kernels import Array, helper, kernel

MOST_LEAVES = 5
MOST_CUBES = 1 << MOST_LEAVES


@helper
def _rows_of(cube: int) -> int:
    rows = -1
    for position in range(MOST_LEAVES):
        if cube >> position & 1:
            rows &= column(position, 0) ^ ((cube >> 8 + position & 1) - 1)
    return rows


@kernel
def cover(table: int, cubes: Array) -> int:
    """Returns the number of cubes. `table` repeats in all 64 bits."""
    count, uncovered = 0, table
    while uncovered:
        cube = lowest_bit(uncovered) << 8 | MOST_CUBES - 1
        for position in range(MOST_LEAVES):
            if not _rows_of(cube ^ 1 << position) & ~table:
                cube ^= 1 << position
        cubes[count] = cube
        count += 1
        uncovered &= ~_rows_of(cube)
    for candidate in range(count - 2, -1, -1):
        others = 0
        for other in range(count):
            others |= _rows_of(cubes[other]) * (other != candidate)
        if others == table:
            count -= 1
            cubes[candidate] = cubes[count]
    return count
