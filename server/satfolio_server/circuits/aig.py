"""And-inverter graphs (AIGs): circuits of two-input ANDs whose edges may be negated.

Node 0 is the constant false, the inputs come next, and every AND comes after its two fanins. An edge is twice its
node, plus 1 if negated, as in the AIGER format. Structural hashing builds each AND only once, which merges the logic
that an encoder wrote twice, and constants are propagated on the way.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.jit.kernels import Array, helper, kernel

FALSE, TRUE = 0, 1


class Circuit(NamedTuple):
    """It is satisfiable if some values of the inputs make the output true."""

    inputs: int
    output: int
    fanins: Array
    """Two edges for each node, as int32, the lower first. Those of the constant and the inputs are 0."""

    @property
    def nodes(self) -> int:
        return len(self.fanins) // 2

    @property
    def ands(self) -> int:
        return self.nodes - self.inputs - 1

    def packed(self) -> list[Array]:
        return [np.array([self.inputs, self.output]), self.fanins]

    @staticmethod
    def unpacked(header: Array, fanins: Array) -> "Circuit":
        return Circuit(int(header[0]), int(header[1]), fanins.copy())  # Kernels are compiled for writable arrays.


class Builder(NamedTuple):
    """A graph under construction."""

    fanins: Array
    newest_parent: Array
    """The hash table's buckets. An AND is filed near its later fanin, which was usually touched a moment ago."""
    next_in_bucket: Array
    size: Array
    """The number of nodes, as the only element."""


def new_builder(inputs: int, most_ands: int) -> Builder:
    nodes = 1 + inputs + most_ands
    buckets = np.zeros(2 * nodes + _SPREAD, np.int32)
    return Builder(np.zeros(2 * nodes, np.int32), buckets, np.empty(nodes, np.int32), np.array([1 + inputs]))


_SPREAD = 1024
"""The parents of one node are spread over this many buckets, so that a high fanout makes no long chain."""


@helper
def make_and(graph: Builder, left: int, right: int) -> int:
    low, high = min(np.int64(left), np.int64(right)), max(np.int64(left), np.int64(right))
    if low == FALSE or low == high ^ 1:
        return FALSE
    if low == TRUE or low == high:  # noqa: SIM109
        return high  # type: ignore[return-value]
    bucket = np.uint64(high + ((low * 0x9E3779B1 >> 12) & (_SPREAD - 1)))
    node = np.int64(graph.newest_parent[bucket])
    while node:
        if graph.fanins[np.uint64(2 * node)] == low and graph.fanins[np.uint64(2 * node + 1)] == high:
            return 2 * node  # type: ignore[return-value]
        node = np.int64(graph.next_in_bucket[np.uint64(node)])
    node = graph.size[0]
    graph.size[0] += 1
    graph.fanins[np.uint64(2 * node)], graph.fanins[np.uint64(2 * node + 1)] = low, high
    graph.next_in_bucket[np.uint64(node)], graph.newest_parent[bucket] = graph.newest_parent[bucket], node
    return 2 * node  # type: ignore[no-any-return]


@kernel
def make_mux(graph: Builder, select: int, then: int, otherwise: int) -> int:
    """If-then-else, and with opposite branches XOR. Signs are normalised, so that equal functions hash alike."""
    if then == otherwise:
        return then
    if then == otherwise ^ 1 and otherwise >> 1 > select >> 1:
        select, then, otherwise = otherwise, select ^ 1, select
    if select & 1:
        select, then, otherwise = select ^ 1, otherwise, then
    if then <= TRUE:
        return make_and(graph, select ^ 1, otherwise ^ then) ^ then
    if otherwise <= TRUE:
        return make_and(graph, select, then ^ otherwise) ^ otherwise
    sign = then & 1
    first, second = make_and(graph, select, then ^ sign), make_and(graph, select ^ 1, otherwise ^ sign)
    return make_and(graph, first ^ 1, second ^ 1) ^ 1 ^ sign


@helper
def as_mux(fanins: Array, node: int) -> tuple[int, int, int]:
    """The select, then and else edges if the node is an if-then-else or an XOR of three ANDs; else three 0s."""
    first, second = fanins[2 * node], fanins[2 * node + 1]
    if first & second & 1 and fanins[first] and fanins[second]:
        for one in range(2):
            for other in range(2):
                if fanins[first ^ one] == fanins[second ^ other] ^ 1:
                    return fanins[first ^ one] + 0, fanins[first ^ one ^ 1] ^ 1, fanins[second ^ other ^ 1] ^ 1
    return 0, 0, 0


def cone_of_influence(circuit: Circuit) -> tuple[Circuit, Array]:
    """Only what the output depends on, and the number that each remaining input had."""
    is_needed = np.zeros(circuit.nodes, np.bool_)
    _mark_cone(circuit.fanins, circuit.output, is_needed)
    kept = np.flatnonzero(is_needed)
    cone = renumbered(circuit, kept)
    return cone, kept[1 : cone.inputs + 1]


def renumbered(circuit: Circuit, kept: Array) -> Circuit:
    """With these nodes alone, in this order: the constant, some inputs, and then gates after their fanins."""
    numbers, fanins = np.empty(circuit.nodes, np.int32), np.empty(2 * len(kept), np.int32)
    _renumber(circuit.fanins, kept, numbers, fanins)
    inputs = int(np.count_nonzero(kept <= circuit.inputs)) - 1
    return Circuit(inputs, 2 * int(numbers[circuit.output >> 1]) + (circuit.output & 1), fanins)


@kernel
def _mark_cone(fanins: Array, output: int, is_needed: Array) -> None:
    is_needed[0] = is_needed[output >> 1] = True
    for node in range(output >> 1, 0, -1):
        if is_needed[node]:
            is_needed[fanins[2 * node] >> 1] = is_needed[fanins[2 * node + 1] >> 1] = True


@kernel
def _renumber(fanins: Array, kept: Array, numbers: Array, new_fanins: Array) -> None:
    for number in range(len(kept)):
        numbers[kept[number]] = number
        left, right = fanins[2 * kept[number]], fanins[2 * kept[number] + 1]
        left, right = 2 * numbers[left >> 1] + (left & 1), 2 * numbers[right >> 1] + (right & 1)
        new_fanins[2 * number], new_fanins[2 * number + 1] = min(left, right), max(left, right)


def edge_values(circuit: Circuit, inputs: Array) -> Array:
    """The truth value of every edge under these values of the inputs."""
    values = np.zeros(2 * circuit.nodes, np.bool_)
    values[2 : 2 * circuit.inputs + 2 : 2] = inputs
    values[1::2] = ~values[::2]
    _evaluate(circuit.fanins, circuit.inputs + 1, values)
    return values


@kernel
def _evaluate(fanins: Array, first_and: int, values: Array) -> None:
    for edge in range(2 * first_and, len(fanins), 2):
        values[edge] = values[fanins[edge]] & values[fanins[edge + 1]]
        values[edge + 1] = not values[edge]
