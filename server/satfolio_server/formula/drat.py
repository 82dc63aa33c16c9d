"""Transcribes a solver's binary DRAT proof into text, in the variable numbers that the formula was sent with.

A binary step is `a` or `d`, literals, and a zero byte. A literal is twice its variable, plus 1 if negated, in groups of
seven bits from the lowest on; the eighth bit says that another group follows.
"""

import os
from collections.abc import Iterator

import numpy as np

from satfolio_server.formula.stored import Formula
from satfolio_server.formula.writer import DELETION, text_blocks
from satfolio_server.jit.kernels import Array, kernel

ADD, DELETE = b"ad"
BLOCK_BYTES = 1 << 16

# Fields of the state that is carried from block to block.
_PHASE, _CODE, _SHIFT = range(3)
# Phases. Decoding stops at the last two.
_BETWEEN_STEPS, _ADDING_NOTHING_YET, _IN_STEP, _REFUTED, _MALFORMED = range(5)


def text_proof(file: int, formula: Formula, first_variable: int) -> Iterator[bytes]:
    """Ends with the empty clause, which solvers leave out when unit propagation gives it."""
    state, words = np.zeros(3, np.int64), np.empty(BLOCK_BYTES, np.int32)
    for start in range(0, os.fstat(file).st_size, BLOCK_BYTES):
        binary = np.frombuffer(os.pread(file, BLOCK_BYTES, start), np.uint8)
        count = _decode(binary, state, first_variable, formula.sent_numbers, formula.shape.declared_variables, words)
        decoded = words[:count]
        decoded.flags.writeable = False
        yield from text_blocks(decoded)
        if state[_PHASE] >= _REFUTED:
            break
    if state[_PHASE] not in (_BETWEEN_STEPS, _REFUTED):
        raise ValueError("the solver's proof is malformed")
    yield b"0\n"


@kernel
def _decode(binary: Array, state: Array, first_variable: int, sent_numbers: Array, declared: int, words: Array) -> int:
    """Decode a block into `words`, and return how many it wrote: at most one for each byte.

    Variables that the solver added get the numbers after the `declared` ones.
    """
    phase, code, shift, count = state[_PHASE], state[_CODE], state[_SHIFT], 0
    for byte in binary:
        if phase >= _REFUTED:
            break
        if phase == _BETWEEN_STEPS:
            phase = _ADDING_NOTHING_YET if byte == ADD else _IN_STEP if byte == DELETE else _MALFORMED
            words[count] = DELETION
            count += byte == DELETE
            continue
        code |= (byte & 127) << shift
        shift += 7
        if byte > 127:
            continue
        if code:
            index = (code >> 1) - first_variable
            number = sent_numbers[index] if 0 <= index < len(sent_numbers) else declared + 1 + index - len(sent_numbers)
            phase = _MALFORMED if index < 0 else _IN_STEP
            words[count] = -number if code & 1 else number
        else:
            phase = _BETWEEN_STEPS if phase == _IN_STEP else _REFUTED
            words[count] = 0
        count += phase < _REFUTED
        code = shift = 0
    state[_PHASE], state[_CODE], state[_SHIFT] = phase, code, shift
    return count
