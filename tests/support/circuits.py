"""Random and-inverter graphs, and a plain reference for them: a truth table is a Python integer, with a bit a row."""

import functools
import os

import numpy as np

from satfolio_server.circuits.aig import Circuit, cone_of_influence

TRIALS = int(os.environ.get("FUZZ_TRIALS", 400))


class Graph:
    """Built without hashing or simplification, so it has repeated, constant and trivial gates, as ABC's may."""

    def __init__(self, inputs):
        self.inputs, self.fanins = inputs, [0] * (2 * inputs + 2)

    def conjunction(self, first, *others):
        for other in others:
            self.fanins += sorted((first, other))
            first = len(self.fanins) - 2
        return first

    def mux(self, select, then, otherwise):
        return self.conjunction(self.conjunction(select, then) ^ 1, self.conjunction(select ^ 1, otherwise) ^ 1) ^ 1

    def xor(self, first, second):
        return self.mux(first, second ^ 1, second)

    def circuit(self, output):
        return Circuit(self.inputs, output, np.array(self.fanins, np.int32))


def random_circuit(random, inputs, gates, conjuncts=3):
    """Its output is a conjunction of edges and clauses. Half of the time, it keeps the nodes that nothing needs."""
    graph = Graph(inputs)

    def edge():
        return random.randrange(random.choice((2, max(2, len(graph.fanins) - 16))), len(graph.fanins))

    for _ in range(gates):
        make, width = random.choice(((graph.conjunction, 2), (graph.conjunction, 3), (graph.xor, 2), (graph.mux, 3)))
        make(*(edge() for _ in range(width)))
    clauses = [[edge() for _ in range(random.choice((1, 2, 4)))] for _ in range(random.randint(1, conjuncts))]
    circuit = graph.circuit(graph.conjunction(*(graph.conjunction(*clause) ^ 1 for clause in clauses)))
    return circuit if random.random() < 0.5 else cone_of_influence(circuit)[0]


@functools.cache
def input_tables(inputs):
    """Bit i of a row's number is the value of input i."""
    columns = (np.packbits(np.arange(1 << inputs) >> i & 1, bitorder="little") for i in range(inputs))
    return [int.from_bytes(column.tobytes(), "little") for column in columns]


def edge_tables(circuit):
    true = (1 << (1 << circuit.inputs)) - 1
    tables = [table ^ sign for table in (0, *input_tables(circuit.inputs)) for sign in (0, true)]
    for left, right in circuit.fanins[len(tables) :].reshape(-1, 2).tolist():
        tables += (table := tables[left] & tables[right]), table ^ true
    return tables


def truth_table(circuit):
    return edge_tables(circuit)[circuit.output]
