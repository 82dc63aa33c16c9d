"""Blocks of 256 bits as values in kernels, with the operators &, |, ^, ~ and, word by word, << and >>.

numba does not vectorise straight-line code, so a block is declared as an LLVM vector. That is one register
with AVX2, and LLVM splits it on processors with narrower ones. In memory a block is a row of four words.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from satfolio_server.jit.kernels import Array, helper

WORDS = 4
BITS = 64 * WORDS
_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class _BlockType(types.Type):  # type: ignore[misc]
    pass


_BLOCK = _BlockType("Block")
register_model(_BlockType)(lambda manager, block: models.PrimitiveModel(manager, block, _VECTOR))


def new_blocks(*shape: int) -> Array:
    """Zeroed, and aligned so that no block straddles two cache lines."""
    size = int(np.prod(shape)) * WORDS
    memory = np.zeros(size + _CACHE_LINE // 8, np.uint64)
    start = -memory.ctypes.data % _CACHE_LINE // 8
    return memory[start : start + size].reshape(*shape, WORDS)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.extract_value(array.shape, 0))
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [row], source_etype=_VECTOR)


def _read(_: Any, blocks: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return _BLOCK(blocks, row), emit


def _write(_: Any, blocks: Any, row: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(blocks, row, block), emit


def _repeated(_: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = _VECTOR(None)
        for position in range(WORDS):
            block = builder.insert_element(block, arguments[0], ir.IntType(32)(position))
        return block

    return _BLOCK(types.int64), emit


def _has_bits(_: Any, block: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = builder.bitcast(arguments[0], ir.IntType(BITS))
        return builder.icmp_unsigned("!=", number, number.type(0))

    return types.boolean(block), emit


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of a word's lowest set bit, or 64."""
    return types.int64(word), lambda context, builder, signature, arguments: builder.cttz(*arguments, cgutils.false_bit)


def _define_operator(operation: Any, instruction: str, operands: int) -> None:
    blocks = (_BLOCK,) * operands
    infer_global(operation)(type(instruction, (ConcreteTemplate,), {"cases": [_BLOCK(*blocks)]}))
    lower_builtin(operation, *blocks)(lambda context, builder, _, arguments: getattr(builder, instruction)(*arguments))


_define_operator(operator.and_, "and_", 2)
_define_operator(operator.or_, "or_", 2)
_define_operator(operator.xor, "xor", 2)
_define_operator(operator.lshift, "shl", 2)
_define_operator(operator.rshift, "lshr", 2)
_define_operator(operator.invert, "not_", 1)
read, write, repeated, has_bits, lowest_bit = map(intrinsic, (_read, _write, _repeated, _has_bits, _lowest_bit))


@helper
def no_bits() -> Any:
    return repeated(0)


@helper
def include(blocks: Array, row: int, bits: Any) -> None:
    write(blocks, row, read(blocks, row) | bits)


@helper
def transpose(blocks: Array) -> None:
    """Transpose each square of bits that one word of 64 consecutive rows forms, by swapping ever smaller corners."""
    size, low_halves = 32, 0xFFFFFFFF
    while size:
        distance, mask = repeated(size), repeated(low_halves)
        for pair in range(len(blocks) // 2):
            row = pair + (pair & -size)
            upper, lower = read(blocks, row), read(blocks, row + size)
            difference = ((upper >> distance) ^ lower) & mask
            write(blocks, row, upper ^ (difference << distance))
            write(blocks, row + size, lower ^ difference)
        size >>= 1
        low_halves ^= low_halves << size
