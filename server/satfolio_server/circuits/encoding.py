"""Encodes a circuit as CNF in linear time, with far fewer variables than one for each AND.

A tree of ANDs whose inner nodes have no other use becomes one wide AND, and the three ANDs of an XOR or an if-then-else
become one gate. The inputs are the first variables.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.aig import Circuit, as_mux
from satfolio_server.circuits.assertions import assertions, collect_operands
from satfolio_server.jit.kernels import Array, helper, kernel

_UNUSED, _AND, _MUX = range(3)


class _Gates(NamedTuple):
    """By node. Its operands are `operands[ends[node + 1] : ends[node]]`, and an input has none."""

    kinds: Array
    ends: Array
    operands: Array


def encode(circuit: Circuit) -> tuple[Array, int]:
    """The clauses, each ended by 0, and the number of variables. The output is not a constant."""
    nodes, asserted = circuit.nodes, assertions(circuit)
    gates = _Gates(np.zeros(nodes, np.uint8), np.zeros(nodes + 1, np.int32), np.empty(3 * nodes, np.int32))
    gates.kinds[1 : circuit.inputs + 1] = gates.kinds[asserted.edges >> 1] = _AND
    count = _find_gates(circuit.fanins, asserted.fanouts, np.empty(nodes + 1, np.int32), gates)
    numbers = np.cumsum(gates.kinds != _UNUSED, dtype=np.int32)
    literals = np.empty(6 * count + len(asserted.clauses), np.int32)
    start = _write_clauses(gates, numbers, literals)
    literals[start : (end := start + len(asserted.clauses))] = asserted.as_literals(numbers)
    return literals[:end], int(numbers[-1])


@kernel
def _find_gates(fanins: Array, fanouts: Array, stack: Array, gates: _Gates) -> int:
    """From the asserted nodes down. Returns the number of operands."""
    kinds, count = gates.kinds, 0
    for node in range(len(kinds) - 1, -1, -1):
        first = count
        if kinds[node] and fanins[2 * node]:
            mux = as_mux(fanins, node)
            if mux[0]:
                kinds[node] = _MUX
                for edge in mux:
                    gates.operands[count] = edge
                    count += 1
            else:
                count = collect_operands(fanins, node, fanouts, stack, gates.operands, count)
        for edge in gates.operands[first:count]:
            kinds[edge >> 1] = _AND
        gates.ends[node] = count
    return count


@helper
def _literal(numbers: Array, edge: int) -> int:
    return numbers[edge >> 1] * (1 - 2 * (edge & 1))  # type: ignore[no-any-return]


@helper
def _put(literals: Array, length: int, clause: tuple[int, ...]) -> int:
    for literal in clause:
        literals[length] = literal
        length += 1
    literals[length] = 0
    return length + 1


@kernel
def _write_clauses(gates: _Gates, numbers: Array, literals: Array) -> int:
    length = 0
    for node in range(len(gates.kinds)):
        own, operands = _literal(numbers, 2 * node), gates.operands[gates.ends[node + 1] : gates.ends[node]]
        if gates.kinds[node] == _MUX:
            select, then = _literal(numbers, operands[0]), _literal(numbers, operands[1])
            otherwise = _literal(numbers, operands[2])
            for sign in (1, -1):
                length = _put(literals, length, (sign * own, -select, -sign * then))
                length = _put(literals, length, (sign * own, select, -sign * otherwise))
        elif len(operands):
            for edge in operands:
                length = _put(literals, length, (-own, _literal(numbers, edge)))
            for edge in operands:
                literals[length] = -_literal(numbers, edge)
                length += 1
            length = _put(literals, length, (own,))
    return length
