"""Reads a proof in any of the formats: first its bytes into numbers, and then the numbers into steps."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np

from satfolio_server.formula import scanner
from satfolio_server.formula.dimacs import cut_between_words
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.proofs.formats import ADD, DELETE, ProofFormat, WrongProofError
from satfolio_server.proofs.steps import Steps

_LARGEST = 2**31 - 1
_TEXT_DELETE = _LARGEST
"""The letter d is replaced by this number, so that the scanner of DIMACS can read a proof."""
_BINARY_ADD, _BINARY_DELETE = -(ADD >> 1), DELETE >> 1
"""What these two bytes are when they are read as numbers."""
_MALFORMED = -1
_TELLING_ADDITIONS = 100
_BINARY_START = re.compile(rb"a|d[-\d\s]*[^-\d\scd]")
_LRAT_LINE = re.compile(rb"^[ \t]*\d+[ \t]+(d|(-?\d+[ \t]+)*?0[ \t]+-?\d)")
_FIRST_STEP = re.compile(rb"^[ \t]*[-\dd].*", re.MULTILINE)


def format_of(blocks: Iterator[bytes]) -> ProofFormat:
    """Judged by a proof's first blocks. A wrong guess can only have a right proof rejected."""
    start = next(blocks, b"")
    if not _BINARY_START.match(start) and b"\0" not in start:
        first = _FIRST_STEP.search(start)
        return ProofFormat.DRAT if first and not _LRAT_LINE.match(first[0]) else ProofFormat.LRAT
    # Deletions look alike in both. After an addition, LRAT has hints where DRAT has the next step.
    reader, additions = StepReader(ProofFormat.BINARY_DRAT), 0
    try:
        for block in itertools.chain([start], blocks):
            if (additions := additions + int(reader.read(block).ids.sum())) > _TELLING_ADDITIONS:
                break
    except WrongProofError:
        return ProofFormat.BINARY_LRAT
    return ProofFormat.BINARY_DRAT


def read_steps(blocks: Iterable[bytes], format: ProofFormat) -> Iterator[Steps]:
    reader = StepReader(format)
    yield from map(reader.read, blocks if format.is_binary else cut_between_words(blocks))
    reader.finish()


class StepReader:
    """Binary blocks may be cut anywhere, and text between words."""

    def __init__(self, format: ProofFormat) -> None:
        self._format = format
        self._scanner = scanner.new_state()
        self._open_number = b""
        self._open_step = np.empty(0, np.int32)

    def read(self, block: bytes) -> Steps:
        """The steps that end in this block."""
        new = self._decode(block) if self._format.is_binary else self._scan(block)
        numbers = np.concatenate([self._open_step, new])
        steps = Steps(*(np.empty(len(numbers) + 1, np.int32) for _ in Steps._fields))
        used, *counts = _split(numbers, self._format.is_lrat, self._format.is_binary, steps)
        if used == _MALFORMED:
            raise WrongProofError("a step is malformed")
        self._open_step = numbers[used:]
        return Steps(*(array[:count].copy() for array, count in zip(steps, counts, strict=True)))

    def finish(self) -> None:
        if self._open_number or len(self._open_step):
            raise WrongProofError("the last step is malformed or cut short")

    def _decode(self, block: bytes) -> Array:
        block = self._open_number + block
        numbers = np.empty(len(block), np.int32)
        used, count = _decode_numbers(np.frombuffer(block, np.uint8), numbers)
        if used == _MALFORMED:
            raise WrongProofError("a number is malformed or too large")
        self._open_number = block[used:]
        return numbers[:count]

    def _scan(self, block: bytes) -> Array:
        text = block.replace(b"d", b"%d" % _TEXT_DELETE)
        numbers = np.empty(len(text) // 2, np.int32)
        used, count = scanner.scan(np.frombuffer(text, np.uint8), 0, self._scanner, _LARGEST, numbers)
        if used < len(text):
            raise WrongProofError(f"line {scanner.line_number(self._scanner)} is malformed")
        return numbers[:count]


@kernel
def _decode_numbers(binary: Array, numbers: Array) -> tuple[int, int]:
    """Returns how many bytes make whole numbers, and how many numbers."""
    used = count = code = shift = 0
    for position in range(len(binary)):
        code |= (binary[position] & 127) << shift
        shift += 7
        if shift > 35 or code > 2 * _LARGEST:
            return _MALFORMED, 0
        if binary[position] < 128:
            if code == 1:
                return _MALFORMED, 0
            numbers[count] = -(code >> 1) if code & 1 else code >> 1
            used, count, code, shift = position + 1, count + 1, 0, 0
    return used, count


@helper
def _copy_run(numbers: Array, position: int, target: Array, count: int) -> tuple[int, int]:
    """Copies up to and with the next 0. Without one, the position that it returns is past the end."""
    while position < len(numbers):
        target[count] = numbers[position]
        position, count = position + 1, count + 1
        if not target[count - 1]:
            return position, count
    return len(numbers) + 1, count


@kernel
def _split(numbers: Array, is_lrat: bool, is_binary: bool, steps: Steps) -> tuple[int, int, int, int]:
    """Returns how many numbers make whole steps, and how much of each array of `steps` those fill."""
    used = count = literals = hints = 0
    while used + (is_lrat or is_binary) < len(numbers):
        first = numbers[used]
        if is_binary:
            deletes = first == _BINARY_DELETE
            clause_id, position = (numbers[used + 1], used + 2) if is_lrat and not deletes else (1, used + 1)
        elif is_lrat:
            deletes = numbers[used + 1] == _TEXT_DELETE
            clause_id, position = first, used + 1 + deletes
        else:
            deletes = first == _TEXT_DELETE
            clause_id, position = 1, used + deletes
        if not deletes and (clause_id < 1 or (is_binary and first != _BINARY_ADD)):
            return _MALFORMED, 0, 0, 0
        steps.ids[count], steps.literals[literals], steps.hints[hints] = 0 if deletes else clause_id, 0, 0
        literals_end, hints_end = literals + 1, hints + 1
        if not (is_lrat and deletes):
            position, literals_end = _copy_run(numbers, position, steps.literals, literals)
        if is_lrat:
            position, hints_end = _copy_run(numbers, position, steps.hints, hints)
        if position > len(numbers):
            break
        used, count, literals, hints = position, count + 1, literals_end, hints_end
    return used, count, literals, hints
