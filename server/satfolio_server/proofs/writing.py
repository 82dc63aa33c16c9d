"""Writes the steps of a proof in any of the formats."""

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.formats import ADD, DELETE, ProofFormat
from satfolio_server.proofs.steps import Steps

_LONGEST_WORD = len("-2147483647 ")
_SPACE, _LINE_FEED, _MINUS, _ZERO = b" \n-0"


class StepWriter:
    def __init__(self, format: ProofFormat, clauses: int) -> None:
        self._format = format
        self._last_id = clauses
        """A deletion in text LRAT begins with the id of the clause that was added last."""

    def spell(self, steps: Steps) -> memoryview:
        output = np.empty(_LONGEST_WORD * (2 * len(steps.ids) + len(steps.literals) + len(steps.hints)), np.uint8)
        size, self._last_id = _spell(steps, self._format.is_lrat, self._format.is_binary, self._last_id, output)
        return output[:size].data


@helper
def _put_binary(number: int, output: Array, size: int) -> int:
    rest = 2 * abs(number) + (number < 0)
    while rest > 127:
        output[np.uint64(size)] = rest & 127 | 128
        rest, size = rest >> 7, size + 1
    output[np.uint64(size)] = rest
    return size + 1


@helper
def _put_text(number: int, output: Array, size: int) -> int:
    output[np.uint64(size)] = _MINUS
    size += number < 0
    rest, end, power = np.uint32(abs(number)), size + 1, 10
    while rest >= power:
        end, power = end + 1, power * 10
    for position in range(end - 1, size - 1, -1):
        output[np.uint64(position)] = _ZERO + rest % np.uint32(10)
        rest = np.uint32(rest // np.uint32(10))
    output[np.uint64(end)] = _SPACE
    return end + 1


@helper
def _put_run(numbers: Array, position: int, is_binary: bool, output: Array, size: int) -> tuple[int, int]:
    while True:
        number, position = numbers[position], position + 1
        size = _put_binary(number, output, size) if is_binary else _put_text(number, output, size)
        if not number:
            return position, size


@kernel
def _spell(steps: Steps, is_lrat: bool, is_binary: bool, last_id: int, output: Array) -> tuple[int, int]:
    size = literals = hints = 0
    for clause_id in steps.ids:
        last_id = clause_id or last_id
        if is_binary:
            output[size] = ADD if clause_id else DELETE
            size = _put_binary(clause_id, output, size + 1) if is_lrat and clause_id else size + 1
        else:
            size = _put_text(last_id, output, size) if is_lrat else size
            if not clause_id:
                output[size], output[size + 1] = DELETE, _SPACE
                size += 2
        if is_lrat and not clause_id:
            literals += 1
        else:
            literals, size = _put_run(steps.literals, literals, is_binary, output, size)
        if is_lrat:
            hints, size = _put_run(steps.hints, hints, is_binary, output, size)
        if not is_binary:
            output[size - 1] = _LINE_FEED
    return size, last_id
