"""Exhaustive bit-parallel simulation: decides a circuit by trying every value of its inputs.

CDCL is at its worst on arithmetic and ciphers, where it learns little from one input pattern about the next. With up to
about thirty inputs it is quicker to try them all, 2,048 at a time in vector registers. The work is known before it
starts, and the solver gives up at once if that is over 2 to the power of `most_work` operations.
"""

from typing import Any

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.circuits.forms import circuit_of
from satfolio_server.circuits.program import AND, INNER_INPUTS, MUX, XOR, Program, compile_program, simulation_work
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.blocks import BITS, has_bits, lowest_bit, new_blocks, read, repeated, write
from satfolio_server.jit.kernels import Array, helper, kernel
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers.claim import Claim, NoValues, Search

PATTERNS = 1 << INNER_INPUTS
_BLOCKS_PER_ROW = PATTERNS // BITS
"""A row of memory holds one signal's value under each of the input patterns."""


def load(formula: Formula, options: Options, context: TaskContext) -> Search:
    circuit = circuit_of(formula)
    if simulation_work(circuit) > 2 ** options["most_work"]:
        return lambda: NoValues.GAVE_UP
    program = compile_program(circuit)
    return lambda: search(program)


def search(program: Program) -> Claim:
    """An assignment covers only the circuit's inputs. The transform's `restore` derives the other variables."""
    memory, alive = new_blocks(program.rows, _BLOCKS_PER_ROW), new_blocks(_BLOCKS_PER_ROW)
    for bit, variable in enumerate(program.inputs[:INNER_INPUTS]):
        memory[variable + 1].view(np.uint8).ravel()[:] = np.packbits(np.arange(PATTERNS) >> bit & 1, bitorder="little")
    outer_rows = program.inputs[INNER_INPUTS:] + 1
    count = _count_up(program.operations, program.starts, outer_rows, memory.reshape(-1, memory.shape[-1]), alive)
    if count < 0:
        return NoValues.UNSATISFIABLE
    pattern = count << INNER_INPUTS | int(np.unpackbits(alive.view(np.uint8), bitorder="little").argmax())
    values = np.empty(len(program.inputs), np.bool_)
    values[program.inputs] = pattern >> np.arange(len(values)) & 1
    return values


@helper
def _operand(memory: Array, operand: int, block: int) -> Any:
    return read(memory, (operand >> 1) * _BLOCKS_PER_ROW + block) ^ repeated(-(operand & 1))


@helper
def _run(operations: Array, start: int, memory: Array, alive: Array) -> bool:
    """Whether any pattern meets all constraints. Those that do are left in `alive`."""
    for block in range(_BLOCKS_PER_ROW):
        write(alive, block, repeated(-1))
    for position in range(start, len(operations)):
        operation = operations[np.uint64(position)]
        kind, target, first, second = operation[0], operation[1] * _BLOCKS_PER_ROW, operation[2] + 0, operation[3] + 0
        if kind == AND:
            for block in range(_BLOCKS_PER_ROW):
                write(memory, target + block, _operand(memory, first, block) & _operand(memory, second, block))
        elif kind == XOR:
            first, second = first ^ (second & 1), second & -2
            for block in range(_BLOCKS_PER_ROW):
                write(memory, target + block, _operand(memory, first, block) ^ _operand(memory, second, block))
        elif kind == MUX:
            third = operation[4] + 0
            for block in range(_BLOCKS_PER_ROW):
                select, then = _operand(memory, first, block), _operand(memory, second, block)
                write(memory, target + block, select & then | ~select & _operand(memory, third, block))
        else:
            any_alive = repeated(0)
            for block in range(_BLOCKS_PER_ROW):
                write(alive, block, read(alive, block) & _operand(memory, first, block))
                any_alive = any_alive | read(alive, block)
            if not has_bits(any_alive):
                return False
    return True


@kernel
def _count_up(operations: Array, starts: Array, outer_rows: Array, memory: Array, alive: Array) -> int:
    """Count through the values of the outer inputs. Returns the first under which a pattern is a solution, or -1."""
    for count in range(1 << len(outer_rows)):
        level = min(lowest_bit(count), len(outer_rows))
        for bit in range(min(level + 1, len(outer_rows))):
            for block in range(_BLOCKS_PER_ROW):
                write(memory, outer_rows[bit] * _BLOCKS_PER_ROW + block, repeated(-(count >> bit & 1)))
        if _run(operations, starts[level], memory, alive):
            return count
    return -1
