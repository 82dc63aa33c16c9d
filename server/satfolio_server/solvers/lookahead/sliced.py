"""Bit-sliced arithmetic on 256 numbers at once. Row i of an array of blocks holds bit i of each lane's number."""

from typing import Any

from satfolio_server.jit.blocks import no_bits, read, write
from satfolio_server.jit.kernels import Array, helper

DIGITS = 9
"""The binary digits of a count. A product has twice as many."""
GROUP = 8
"""Masks are summed in groups of this size by carry-save adders, as in the Harley-Seal population count."""


@helper
def full_add(x: Any, y: Any, z: Any) -> tuple[Any, Any]:
    """The sum and the carry."""
    odd = x ^ y
    return odd ^ z, (x & y) | (odd & z)


@helper
def clear(number: Array) -> None:
    for digit in range(len(number)):
        write(number, digit, no_bits())


@helper
def shift_in_count(number: Array, masks: Array, rows: Array, length: int) -> None:
    """In each lane, multiply the number by 4, and add how many of the masks at `rows[:length]` have that bit set.

    `rows` is read up to the next multiple of `GROUP`, so it must be padded. Overflow wraps around.
    """
    ones = twos = no_bits()
    fours = read(number, 0)
    for digit in range(DIGITS - 1, 2, -1):
        write(number, digit, read(number, digit - 2))
    for group in range((length + GROUP - 1) // GROUP):
        ones, twos, some_fours = _add_four(ones, twos, masks, rows, GROUP * group)
        ones, twos, more_fours = _add_four(ones, twos, masks, rows, GROUP * group + 4)
        fours, carry = full_add(fours, some_fours, more_fours)
        for digit in range(3, DIGITS):
            before = read(number, digit)
            write(number, digit, before ^ carry)
            carry = carry & before
    write(number, 0, ones)
    write(number, 1, twos)
    write(number, 2, fours)


@helper
def _add_four(ones: Any, twos: Any, masks: Array, rows: Array, start: int) -> tuple[Any, Any, Any]:
    ones, some_twos = full_add(ones, read(masks, rows[start]), read(masks, rows[start + 1]))
    ones, more_twos = full_add(ones, read(masks, rows[start + 2]), read(masks, rows[start + 3]))
    twos, fours = full_add(twos, some_twos, more_twos)
    return ones, twos, fours


@helper
def multiply(left: Array, right: Array, product: Array) -> None:
    clear(product)
    for shift in range(DIGITS):
        factor, carry = read(left, shift), no_bits()
        for digit in range(DIGITS):
            total, carry = full_add(read(product, shift + digit), read(right, digit) & factor, carry)
            write(product, shift + digit, total)
        write(product, shift + DIGITS, carry)


@helper
def at_least(left: Array, right: Array) -> Any:
    lanes = ~no_bits()
    for digit in range(len(left)):
        _, lanes = full_add(read(left, digit), ~read(right, digit), lanes)
    return lanes


@helper
def copy_lanes(source: Array, target: Array, lanes: Any) -> None:
    for digit in range(len(source)):
        write(target, digit, (read(source, digit) & lanes) | (read(target, digit) & ~lanes))
