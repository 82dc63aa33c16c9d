"""Writes clauses as DIMACS text."""

from collections.abc import Iterator

import numpy as np

from satfolio_server.jit.kernels import Array, kernel

_BLOCK = 1 << 16
_LONGEST_WORD = len("-2147483647 ")
_SPACE, _LINE_FEED, _MINUS, _ZERO = b" \n-0"


def dimacs_blocks(literals: Array, variables: int) -> Iterator[bytes]:
    """`literals` is an int32 array of clauses, each ended by 0."""
    literals = literals.view()
    literals.flags.writeable = False  # As in a stored formula, so that numba compiles the kernel only once.
    yield f"p cnf {variables} {len(literals) - np.count_nonzero(literals)}\n".encode()
    text = np.empty(min(_BLOCK, len(literals)) * _LONGEST_WORD, np.uint8)
    for start in range(0, len(literals), _BLOCK):
        yield text[_spell_backwards(literals[start : start + _BLOCK], text) :].tobytes()


@kernel
def _spell_backwards(literals: Array, text: Array) -> int:
    """Fill `text` from its end, which is the order in which digits come. Returns where the text starts."""
    start = len(text)
    for position in range(len(literals) - 1, -1, -1):
        literal = literals[position]
        start -= 1
        text[start] = _SPACE if literal else _LINE_FEED
        rest = abs(literal)
        while True:
            start -= 1
            text[start] = _ZERO + rest % 10
            rest //= 10
            if not rest:
                break
        if literal < 0:
            start -= 1
            text[start] = _MINUS
    return start
