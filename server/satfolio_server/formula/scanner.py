"""The hot loop of the DIMACS reader: numbers, blanks and comments. Anything else is left to its caller."""

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel

# Fields of the state that is carried from block to block.
IN_COMMENT, LINE_FEEDS, CARRIAGE_RETURNS = range(3)

_TAB, _LINE_FEED, _CARRIAGE_RETURN, _SPACE, _PLUS, _MINUS, _ZERO, _LOWER_C, _UPPER_C = b"\t\n\r +-0cC"
_MOST_DIGITS = 18  # No int64 overflows.


def new_state() -> Array:
    return np.zeros(3, np.int64)


def line_number(state: Array) -> int:
    """The larger count is right for LF, CRLF and CR files alike."""
    return 1 + int(max(state[LINE_FEEDS], state[CARRIAGE_RETURNS]))


@helper
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or _TAB <= byte <= _CARRIAGE_RETURN


@helper
def _starts_comment(byte: int) -> bool:
    return byte in (_LOWER_C, _UPPER_C)


@helper
def _skip_comment(text: Array, position: int, state: Array) -> int:
    while position < len(text) and text[position] != _LINE_FEED and text[position] != _CARRIAGE_RETURN:
        position += 1
    state[IN_COMMENT] = position == len(text)
    return position


@kernel
def scan(text: Array, position: int, state: Array, max_variable: int, literals: Array) -> tuple[int, int]:
    """Read literals from `position` up to the end, or to the first word that is no literal within the limit.

    `text` ends with a blank, and `literals` has room for one literal for every two bytes.
    Returns where it stopped and how many literals it wrote.
    """
    count = 0
    if state[IN_COMMENT]:
        position = _skip_comment(text, position, state)
    while position < len(text):
        byte = text[np.uint64(position)]
        # Signs are close to random, so they are handled without a branch.
        negative = np.int64(byte == _MINUS)
        first_digit = position + negative + np.int64(byte == _PLUS)
        end, value = first_digit, 0
        digit = text[np.uint64(end)] - _ZERO
        while 0 <= digit <= 9:
            value = 10 * value + digit
            end += 1
            digit = text[np.uint64(end)] - _ZERO
        if end > position:
            byte = digit + _ZERO
            well_formed = 0 < end - first_digit <= _MOST_DIGITS and (_is_blank(byte) or _starts_comment(byte))
            if not (well_formed and negative <= value <= max_variable):
                break
            literals[np.uint64(count)] = (value ^ -negative) + negative
            count += 1
            position = int(end)
        if byte != _SPACE:
            if _starts_comment(byte):
                position = _skip_comment(text, position, state)
                continue
            if not _is_blank(byte):
                break
            state[LINE_FEEDS] += byte == _LINE_FEED
            state[CARRIAGE_RETURNS] += byte == _CARRIAGE_RETURN
        position += 1
    return position, count
