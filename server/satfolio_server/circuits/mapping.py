"""Encodes a circuit as CNF by technology mapping (Eén, Mishchenko and Sörensson, 2007).

A cut of a node is a set of nodes, its leaves, that all paths from the inputs to it pass through. The node is a function
of them, and can be encoded by that function's clauses alone, with no variable for what lies between. Mapping picks one
cut for each node that is needed, so that the clauses are few. CDCL propagates faster and learns better clauses on the
result, and a cut's truth table also reveals constants and equivalences that hashing misses.

Each node keeps only its few best cuts, made by merging its fanins'. A cut is rated by area flow: its own clauses, and
those below each leaf divided by the leaf's fanout.
"""

from typing import NamedTuple

import numpy as np

from satfolio_server.circuits.aig import Circuit
from satfolio_server.circuits.assertions import assertions
from satfolio_server.circuits.covers import MOST_CUBES, MOST_LEAVES, cover
from satfolio_server.circuits.tables import column, depends_on
from satfolio_server.jit.kernels import Array, helper, kernel

# A cut is a row: its leaves in ascending order, and then these.
_SIZE, _TABLE, _COST = range(MOST_LEAVES, MOST_LEAVES + 3)
_REMEMBERED_COSTS = 1 << 14
_VARIABLE_COST = 1
"""In clauses."""
_NO_CUT = 1e30
_ROUNDS = 2


class _Mapping(NamedTuple):
    cuts: Array
    """By node: its best cuts, the chosen one first, and last the trivial cut, whose one leaf is the node itself."""
    cut_counts: Array
    fanouts: Array
    """An estimate of how many chosen cuts will have each node as a leaf."""
    flows: Array
    """By node: the area flow of its chosen cut, for each of its fanouts."""
    cut_flows: Array
    """Of the present node's cuts."""
    merged: Array
    places: Array
    """For each of two cuts, the places of its leaves in their merger."""
    cubes: Array
    costs: Array
    """A cache of truth tables and their costs."""


def map_circuit(circuit: Circuit, leaves: int, cuts: int) -> tuple[Array, int]:
    """The clauses, each ended by 0, and the number of variables. The inputs are the first variables."""
    nodes, asserted = circuit.nodes, assertions(circuit)
    roots = asserted.edges >> 1
    mapping = _Mapping(
        cuts=np.empty((nodes, cuts + 1, _COST + 1), np.int32),
        cut_counts=np.zeros(nodes, np.uint8),
        fanouts=np.maximum(asserted.fanouts, 1, dtype=np.float32),
        flows=np.zeros(nodes, np.float32),
        cut_flows=np.empty(cuts, np.float32),
        merged=np.zeros(2 * MOST_LEAVES + 3, np.int32),
        places=np.empty((2, MOST_LEAVES + 1), np.int64),
        cubes=np.empty(MOST_CUBES, np.int64),
        costs=np.zeros((_REMEMBERED_COSTS, 2), np.int32),
    )
    _enumerate_cuts(circuit.fanins, leaves, mapping)
    uses = np.zeros(nodes, np.int32)
    for _ in range(_ROUNDS):
        _count_uses(roots, mapping, uses)
        mapping.fanouts[:] = np.maximum((mapping.fanouts + 2 * uses) / 3, 1)
        _choose_again(mapping)
    most_words = _count_uses(roots, mapping, uses)
    uses[0], uses[1 : circuit.inputs + 1] = 0, 1
    numbers, literals = np.cumsum(uses > 0, dtype=np.int32), np.empty(most_words + len(asserted.clauses), np.int32)
    start = _write_clauses(mapping, uses, numbers, literals)
    literals[start : (end := start + len(asserted.clauses))] = asserted.as_literals(numbers)
    return literals[:end], int(numbers[-1])


@helper
def _table_of(cut: Array) -> int:
    """Repeated in both halves of a word."""
    return np.int64(cut[_TABLE]) << 32 | np.int64(cut[_TABLE]) & 0xFFFFFFFF  # type: ignore[return-value]


@helper
def _swap(table: int, lower: int, higher: int) -> int:
    """Exchange two of a truth table's inputs."""
    distance = (1 << higher) - (1 << lower)
    differing = (table ^ table >> distance) & column(lower, 0) & ~column(higher, 0)
    return table ^ differing ^ differing << distance


@helper
def _spread(cut: Array, places: Array) -> int:
    """The cut's table over the leaves of a merger."""
    table = _table_of(cut)
    for position in range(cut[_SIZE] - 1, -1, -1):
        table = _swap(table, position, places[position])
    return table


@helper
def _merge_leaves(first: Array, second: Array, most: int, mapping: _Mapping) -> int:
    """Returns their number, which stops at one more than `most`."""
    one, other, size = 0, 0, 0
    while (one < first[_SIZE] or other < second[_SIZE]) and size <= most:
        left = first[one] if one < first[_SIZE] else 2**31 - 1
        right = second[other] if other < second[_SIZE] else 2**31 - 1
        mapping.merged[size] = min(left, right)
        mapping.places[0, one] = mapping.places[1, other] = size
        one, other, size = one + (left <= right), other + (right <= left), size + 1
    return size


@helper
def _cost(table: int, mapping: _Mapping) -> int:
    entry = mapping.costs[(table * 0x2545F4914F6CDD1D >> 40) & (_REMEMBERED_COSTS - 1)]
    if entry[0] != np.int32(table) or not entry[1]:
        entry[0], entry[1] = table, _VARIABLE_COST + cover(table, mapping.cubes) + cover(~table, mapping.cubes)
    return entry[1]  # type: ignore[no-any-return]


@helper
def _flow_below(leaves: Array, size: int, mapping: _Mapping) -> float:
    flow = 0.0
    for position in range(size):
        flow += mapping.flows[leaves[position]]
    return flow


@helper
def _consider(node: int, table: int, size: int, mapping: _Mapping) -> None:
    """Keep the merged cut if it is among the node's best, without the leaves that its function ignores."""
    merged, cuts, cut_flows, kept = mapping.merged, mapping.cuts[node], mapping.cut_flows, 0
    for position in range(size):
        if depends_on(table, position):
            table, merged[kept] = _swap(table, kept, position), merged[position]
            kept += 1
    cost = _cost(table, mapping)
    flow, rank = np.float32(cost + _flow_below(merged, kept, mapping)), len(cut_flows) - 1
    if flow >= cut_flows[rank]:
        return
    for other in range(mapping.cut_counts[node]):
        if cut_flows[other] == flow and cuts[other, _TABLE] == np.int32(table) and cuts[other, 0] == merged[0]:
            return
    while rank and flow < cut_flows[rank - 1]:
        cut_flows[rank] = cut_flows[rank - 1]
        for field in range(_COST + 1):
            cuts[rank, field] = cuts[rank - 1, field]
        rank -= 1
    for position in range(MOST_LEAVES):
        cuts[rank, position] = merged[position]
    cuts[rank, _SIZE], cuts[rank, _TABLE], cuts[rank, _COST], cut_flows[rank] = kept, table, cost, flow
    mapping.cut_counts[node] = min(mapping.cut_counts[node] + 1, len(cut_flows))


@kernel
def _enumerate_cuts(fanins: Array, most_leaves: int, mapping: _Mapping) -> None:
    cuts, counts = mapping.cuts, mapping.cut_counts
    for node in range(1, len(counts)):
        left, right = fanins[2 * node], fanins[2 * node + 1]
        if left:
            for rank in range(len(mapping.cut_flows)):
                mapping.cut_flows[rank] = _NO_CUT
            for one in range(counts[left >> 1] + 1):
                for other in range(counts[right >> 1] + 1):
                    first, second = cuts[left >> 1, one], cuts[right >> 1, other]
                    size = _merge_leaves(first, second, most_leaves, mapping)
                    if size <= most_leaves:
                        table = _spread(first, mapping.places[0]) ^ -(left & 1)
                        _consider(node, table & (_spread(second, mapping.places[1]) ^ -(right & 1)), size, mapping)
            mapping.flows[node] = mapping.cut_flows[0] / mapping.fanouts[node]
        trivial = cuts[node, counts[node]]
        trivial[0], trivial[_SIZE], trivial[_TABLE] = node, 1, column(0, 0)


@kernel
def _count_uses(roots: Array, mapping: _Mapping, uses: Array) -> int:
    """How many of the needed cuts have each node as a leaf. Returns a bound on the length of their clauses."""
    for node in range(len(uses)):
        uses[node] = 0
    for node in roots:
        uses[node] += 1
    words = 0
    for node in range(len(uses) - 1, 0, -1):
        if uses[node] and mapping.cut_counts[node]:
            cut = mapping.cuts[node, 0]
            words += cut[_COST] * (cut[_SIZE] + 2)
            for position in range(cut[_SIZE]):
                uses[cut[position]] += 1
    return words


@kernel
def _choose_again(mapping: _Mapping) -> None:
    """With better estimates of the fanouts."""
    for node in range(len(mapping.flows)):
        cuts, least = mapping.cuts[node], _NO_CUT
        for rank in range(mapping.cut_counts[node]):
            flow = cuts[rank, _COST] + _flow_below(cuts[rank], cuts[rank, _SIZE], mapping)
            if flow < least:
                least, mapping.flows[node] = flow, flow / mapping.fanouts[node]
                for field in range(_COST + 1):
                    cuts[0, field], cuts[rank, field] = cuts[rank, field], cuts[0, field]


@kernel
def _write_clauses(mapping: _Mapping, uses: Array, numbers: Array, literals: Array) -> int:
    length = 0
    for node in range(len(uses)):
        if uses[node] and mapping.cut_counts[node]:
            cut = mapping.cuts[node, 0]
            for sign in (1, -1):
                for cube in mapping.cubes[: cover(_table_of(cut) ^ sign >> 1, mapping.cubes)]:
                    literals[length] = sign * numbers[node]
                    length += 1
                    for position in range(cut[_SIZE]):
                        if cube >> position & 1:
                            literals[length] = numbers[cut[position]] * (1 - 2 * (cube >> 8 + position & 1))
                            length += 1
                    literals[length] = 0
                    length += 1
    return length
