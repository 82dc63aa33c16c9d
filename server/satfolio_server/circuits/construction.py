"""Builds the and-inverter graph of recovered gates. Its one output is the conjunction of the constraints."""

import numpy as np

from satfolio_server.circuits.aig import TRUE, Builder, Circuit, make_and, new_builder
from satfolio_server.circuits.definitions import Scratch, gather_support, new_scratch, release_support, rows_satisfied
from satfolio_server.circuits.recovery import Gates
from satfolio_server.circuits.tables import MOST_ANDS_A_TABLE, WORD_INPUTS, make_function
from satfolio_server.formula.index import ClauseIndex, clause_of
from satfolio_server.jit.kernels import Array, helper, kernel

_FREE = -1


def build_circuit(index: ClauseIndex, gates: Gates) -> tuple[Circuit, Array]:
    """The circuit, and the edge that gives each variable's value."""
    variables = len(index.occurrence_starts) // 2
    starts = index.clause_starts[gates.constraints]
    units = index.codes[starts[index.clause_starts[gates.constraints + 1] - starts == 1]]
    edges = np.full(variables, _FREE, np.int32)
    edges[units >> 1] = (units & 1) ^ TRUE  # Of two opposite units, the one that loses makes the output false.
    is_input = edges == _FREE
    is_input[gates.outputs >> 1] = False
    inputs = int(np.count_nonzero(is_input))
    edges[is_input] = np.arange(2, 2 * inputs + 2, 2)
    # Pages that are never touched cost nothing. A gate gets at most twice as many ANDs as it has literals.
    graph = new_builder(inputs, 2 * len(index.codes) + MOST_ANDS_A_TABLE)
    output = _build(index, gates, graph, edges, new_scratch(variables), np.empty((2, 1 << WORD_INPUTS), np.int64))
    return Circuit(inputs, output, graph.fanins[: 2 * graph.size[0]]), edges


@helper
def _edge_of(edges: Array, code: int) -> int:
    return np.int64(edges[code >> 1] ^ (code & 1))  # type: ignore[return-value]


@helper
def _conjunction(index: ClauseIndex, clauses: Array, without: int, graph: Builder, edges: Array) -> int:
    """Of the clauses, each without the literal `without`."""
    result = TRUE
    for clause in clauses:
        all_false = TRUE
        for code in clause_of(index, clause):
            if code != without:
                all_false = make_and(graph, all_false, _edge_of(edges, code) ^ 1)
        result = make_and(graph, result, all_false ^ 1)
    return result


@helper
def _order_support(count: int, edges: Array, scratch: Scratch) -> None:
    """By edge, so that equal gates are decomposed alike however their clauses were written."""
    support = scratch.support
    for position in range(count):
        for later in range(position + 1, count):
            if edges[support[later]] < edges[support[position]]:
                support[position], support[later] = support[later], support[position]
        scratch.marks[support[position]] = position + 1


@kernel
def _build(index: ClauseIndex, gates: Gates, graph: Builder, edges: Array, scratch: Scratch, rows: Array) -> int:
    output = TRUE
    for gate in range(len(gates.outputs) - 1, -1, -1):
        code, clauses = np.int64(gates.outputs[gate]), gates.clauses[gates.starts[gate] : gates.starts[gate + 1]]
        variable, literals, count = code >> 1, 0, 0
        for clause in clauses:
            literals += len(clause_of(index, clause)) - 1
        # The bound leaves room for a table's ANDs, and for the plain conjunctions of all gates that are still to come.
        has_room = graph.size[0] + MOST_ANDS_A_TABLE + len(index.codes) < len(graph.next_in_bucket)
        if literals > len(clauses) > 1 and has_room:
            count = gather_support(index, variable, clauses, 0, scratch)  # type: ignore[arg-type]
        if 0 < count <= WORD_INPUTS and count < literals:
            _order_support(count, edges, scratch)
            for position in range(count):
                rows[0, position] = edges[scratch.support[position]]
            table = rows_satisfied(index, variable, clauses, 0, scratch)  # type: ignore[arg-type]
            edge = make_function(graph, table, rows[0], count, rows[1])
        else:
            edge = _conjunction(index, clauses, code ^ 1, graph, edges)  # type: ignore[arg-type]
        release_support(count, scratch)
        if edges[variable] == _FREE:
            edges[variable] = edge ^ (code & 1)
        else:  # A unit clause fixes the gate. Its fanout gets the constant, and the gate must agree with that.
            output = make_and(graph, output, edge ^ _edge_of(edges, code) ^ TRUE)  # type: ignore[arg-type]
    return make_and(graph, output, _conjunction(index, gates.constraints, _FREE, graph, edges))
