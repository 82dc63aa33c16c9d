"""Splits what a circuit's output asserts into clauses over its edges, which need no variables of their own.

The output is a conjunction, and a conjunct that is an OR with no other use is a clause. The widest clause comes last:
it is usually the goal, such as "the property fails in one of these steps", on which a solver can split.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.aig import Circuit, as_mux
from satfolio_server.jit.kernels import Array, helper, kernel

END = -1


class Assertions(NamedTuple):
    clauses: Array
    """Edges, with `END` after each clause."""
    fanouts: Array
    """By node."""

    @property
    def edges(self) -> Array:
        return np.asarray(self.clauses[self.clauses != END])

    def as_literals(self, numbers: Array) -> Array:
        """`numbers` has each node's variable."""
        return np.where(self.clauses == END, 0, numbers[self.clauses >> 1] * (1 - 2 * (self.clauses & 1)))


def conjuncts(circuit: Circuit) -> Array:
    """The edges that must all be true for the output to be, in topological order."""
    is_required = np.zeros(2 * circuit.nodes, np.bool_)
    _require(circuit.fanins, circuit.output, is_required)
    return np.flatnonzero(is_required)


def assertions(circuit: Circuit) -> Assertions:
    required, fanouts = conjuncts(circuit), np.zeros(circuit.nodes, np.int32)
    clauses = np.empty(2 * len(required) + circuit.nodes, np.int32)
    length = _list_clauses(circuit.fanins, required, fanouts, np.empty(circuit.nodes + 1, np.int32), clauses)
    ends = np.flatnonzero(clauses[:length] == END) + 1
    lengths = np.diff(ends, prepend=0)
    end, start = ends[lengths.argmax()], ends[lengths.argmax()] - lengths.max()
    return Assertions(np.concatenate([clauses[:start], clauses[end:length], clauses[start:end]]), fanouts)


@helper
def collect_operands(fanins: Array, node: int, fanouts: Array, stack: Array, operands: Array, count: int) -> int:
    """Append the leaves of the widest tree of ANDs under the node whose inner nodes have no other use."""
    stack[0], stack[1], depth = fanins[2 * node + 1], fanins[2 * node], 2
    while depth:
        depth -= 1
        edge = stack[depth]
        if not edge & 1 and fanouts[edge >> 1] == 1 and fanins[edge] and not as_mux(fanins, edge >> 1)[0]:
            stack[depth], stack[depth + 1] = fanins[edge + 1], fanins[edge]
            depth += 2
        else:
            operands[count] = edge
            count += 1
    return count


@kernel
def _require(fanins: Array, output: int, is_required: Array) -> None:
    is_required[output] = True
    for node in range(output >> 1, 0, -1):
        if is_required[2 * node] and fanins[2 * node] and not as_mux(fanins, node)[0]:
            is_required[2 * node] = False
            is_required[fanins[2 * node]] = is_required[fanins[2 * node + 1]] = True


@kernel
def _list_clauses(fanins: Array, required: Array, fanouts: Array, stack: Array, clauses: Array) -> int:
    for edge in fanins:
        fanouts[edge >> 1] += 1
    length = 0
    for edge in required:
        first = length
        if edge & 1 and fanouts[edge >> 1] <= 1 and fanins[edge] and not as_mux(fanins, edge >> 1)[0]:
            length = collect_operands(fanins, edge >> 1, fanouts, stack, clauses, length)
            for position in range(first, length):
                clauses[position] ^= 1
        else:
            clauses[length] = edge
            length += 1
        clauses[length] = END
        length += 1
    return length
