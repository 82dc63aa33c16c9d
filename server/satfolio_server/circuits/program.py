"""Compiles a circuit with few inputs into a straight-line program that tries all of them.

Eleven inner inputs take all their values at once, one pattern in each of 2,048 bits. The outer inputs are the bits of a
counter. When it goes up, only the gates that depend on a changed bit are computed again, so the inputs that reach the
fewest gates get the bits that change most often. A gate's level is the lowest bit that it depends on.

The gates of level 0 run for every count. They are ordered by the first constraint that needs them, so that a count can
be abandoned once all its patterns have failed. Their rows of memory are reused, to stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.aig import Circuit, as_mux
from satfolio_server.circuits.assertions import conjuncts
from satfolio_server.jit.blocks import lowest_bit
from satfolio_server.jit.kernels import Array, helper, kernel

INNER_INPUTS = 11
MOST_INPUTS = 62
"""The inputs that a gate depends on are the bits of one word."""
NOTHING, AND, XOR, MUX, REQUIRE = range(5)
"""An operation is its kind, the row that it writes, and up to three operands: twice a row, plus 1 if negated."""
_FIELDS = 5


class Program(NamedTuple):
    operations: Array
    """The highest level comes first."""
    starts: Array
    """By level: where to start after that bit of the counter, and all below it, have changed."""
    inputs: Array
    """The inner ones and then the outer ones, from 0. Input i is in row i + 1."""
    rows: int


class _Levels(NamedTuple):
    operations: Array
    """One for each node, with edges as operands."""
    constraints: Array
    inputs: Array
    levels: Array

    @property
    def outer_inputs(self) -> int:
        return max(0, len(self.inputs) - INNER_INPUTS)


def simulation_work(circuit: Circuit) -> float:
    """The most operations that trying all inputs takes, each on 2,048 patterns."""
    if circuit.inputs > MOST_INPUTS:
        return np.inf
    found = _find_levels(circuit)
    runs = 2.0 ** (found.outer_inputs - found.levels[found.operations[:, 0] != NOTHING])
    return float(runs.sum() + 2.0**found.outer_inputs)


def compile_program(circuit: Circuit) -> Program:
    found = _find_levels(circuit)
    first_need = np.full(circuit.nodes, len(found.constraints))
    _find_first_needs(found.operations, found.constraints, first_need)
    checks = np.zeros((len(found.constraints), _FIELDS), np.int32)
    checks[:, 0], checks[:, 2] = REQUIRE, found.constraints
    gates = np.flatnonzero(found.operations[:, 0])
    levels = np.concatenate([found.levels[gates], np.zeros(len(checks), int)])
    order = np.lexsort((np.concatenate([first_need[gates], np.arange(len(checks))]), -levels))
    operations = np.concatenate([found.operations[gates], checks])[order]
    scratch = np.zeros((3, circuit.nodes), np.int64)
    rows = _allocate_rows(operations, levels[order], found.levels, circuit.inputs, *scratch)
    starts = np.searchsorted(-levels[order], -np.arange(found.outer_inputs + 1))
    return Program(operations, starts, found.inputs, rows)


def _find_levels(circuit: Circuit) -> _Levels:
    operations, constraints = np.zeros((circuit.nodes, _FIELDS), np.int32), conjuncts(circuit)
    operations[constraints >> 1, 1] = constraints >> 1
    _fuse_gates(circuit.fanins, operations)
    supports, reach = np.zeros(circuit.nodes, np.int64), np.zeros(circuit.inputs, np.int64)
    supports[1 : circuit.inputs + 1] = 1 << np.arange(circuit.inputs)
    _propagate_supports(operations, supports, reach)
    widest_first = np.argsort(-reach, kind="stable")
    inner, outer = widest_first[:INNER_INPUTS], widest_first[INNER_INPUTS:][::-1]
    levels = np.full(circuit.nodes, len(outer))
    for level in reversed(range(len(outer))):
        levels[supports >> outer[level] & 1 == 1] = level
    return _Levels(operations, constraints, np.concatenate([inner, outer]), levels)


@kernel
def _fuse_gates(fanins: Array, operations: Array) -> None:
    """Give an operation to each gate that is needed. A node is marked as needed by being its own row's target."""
    for node in range(len(operations) - 1, 0, -1):
        operation = operations[node]
        if operation[1] and fanins[2 * node]:
            select, then, otherwise = as_mux(fanins, node)
            operation[0], operation[2], operation[3] = AND, fanins[2 * node], fanins[2 * node + 1]
            if select and then == otherwise ^ 1:
                operation[0], operation[2], operation[3] = XOR, select, otherwise
            elif select:
                operation[0], operation[2], operation[3], operation[4] = MUX, select, then, otherwise
            for edge in operation[2:]:
                operations[edge >> 1, 1] = edge >> 1


@kernel
def _propagate_supports(operations: Array, supports: Array, reach: Array) -> None:
    for node in range(len(supports)):
        if operations[node, 0]:
            for edge in operations[node, 2:]:
                supports[node] |= supports[edge >> 1]
            rest = supports[node]
            while rest:
                reach[lowest_bit(rest)] += 1
                rest &= rest - 1


@kernel
def _find_first_needs(operations: Array, constraints: Array, first_need: Array) -> None:
    for number in range(len(constraints) - 1, -1, -1):
        first_need[constraints[number] >> 1] = number
    for node in range(len(first_need) - 1, 0, -1):
        for edge in operations[node, 2:]:
            first_need[edge >> 1] = min(first_need[edge >> 1], first_need[node])


@helper
def _find_last_uses(operations: Array, levels: Array, node_levels: Array, last_use: Array) -> None:
    """A value that a lower level reads must outlast many counts, so its row is never free."""
    for position in range(len(operations)):
        for edge in operations[position, 2:]:
            is_lasting = node_levels[edge >> 1] > levels[position]
            last_use[edge >> 1] = max(last_use[edge >> 1], len(operations) if is_lasting else position)


@kernel
def _allocate_rows(
    operations: Array, levels: Array, node_levels: Array, inputs: int, last_use: Array, row_of: Array, free: Array
) -> int:
    """Replace nodes by rows, and return the number of rows."""
    _find_last_uses(operations, levels, node_levels, last_use)
    for node in range(inputs + 1):
        row_of[node], last_use[node] = node, len(operations)
    rows, free_count = inputs + 1, 0
    for position in range(len(operations)):
        operation = operations[position]
        for field in range(2, _FIELDS):
            node = operation[field] >> 1
            operation[field] = 2 * row_of[node] + (operation[field] & 1)
            if last_use[node] == position:
                last_use[node], free[free_count] = -1, row_of[node]
                free_count += 1
        if operation[0] != REQUIRE:
            # A lasting value gets a row of its own, which no other gate ever writes.
            if free_count and last_use[operation[1]] < len(operations):
                free_count -= 1
                row_of[operation[1]] = free[free_count]
            else:
                row_of[operation[1]] = rows
                rows += 1
            operation[1] = row_of[operation[1]]
    return rows
