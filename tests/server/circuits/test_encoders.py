import functools
import itertools
from random import Random

import numpy as np
import pytest
from pysat.solvers import Minisat22

from satfolio_server.circuits.aig import cone_of_influence, edge_values
from satfolio_server.circuits.encoding import encode
from satfolio_server.circuits.mapping import map_circuit
from tests.support.circuits import TRIALS, Graph, edge_tables, random_circuit, truth_table


def assert_encodes(encoder, circuit):
    """Under each value of the inputs, the clauses are satisfiable exactly if the output is true."""
    (literals, variables), table = encoder(circuit), truth_table(circuit)
    assert literals[-1] == 0 and max(circuit.inputs, np.abs(literals).max()) <= variables
    clauses = [clause[:-1].tolist() for clause in np.split(literals, np.flatnonzero(literals == 0)[:-1] + 1)]
    with Minisat22(bootstrap_with=clauses) as solver:
        for row in range(1 << circuit.inputs):
            inputs = [v if row >> (v - 1) & 1 else -v for v in range(1, circuit.inputs + 1)]
            assert solver.solve(inputs) == bool(table >> row & 1)


def circuits(seed, count):
    random = Random(seed)
    return (random_circuit(random, random.randint(1, 7), random.choice((0, 1, 4, 15, 60))) for _ in range(count))


def test_the_plain_encoding_agrees_with_evaluation():
    for circuit in circuits(0, 2 * TRIALS):
        assert_encodes(encode, circuit)


@pytest.mark.parametrize(("leaves", "cuts"), list(itertools.product(range(2, 6), range(1, 17))))
def test_the_encoding_by_cuts_agrees_with_evaluation(leaves, cuts):
    for circuit in circuits(100 * leaves + cuts, TRIALS // 16):
        assert_encodes(functools.partial(map_circuit, leaves=leaves, cuts=cuts), circuit)


@pytest.mark.parametrize("encoder", [encode, functools.partial(map_circuit, leaves=5, cuts=3)], ids=["plain", "cuts"])
def test_a_deep_circuit_whose_paths_meet_again(encoder):
    random, graph, edges = Random(0), Graph(4), [2, 4, 6, 8]
    for _ in range(3000):
        edges = [*edges[1:], graph.xor(edges[0], graph.conjunction(edges[1] ^ random.getrandbits(1), edges[3]))]
    assert_encodes(encoder, graph.circuit(edges[-1]))


def test_trees_of_ands_and_xors_get_one_variable_and_the_goal_comes_last():
    graph = Graph(6)
    goal = graph.conjunction(graph.conjunction(2, 4, 6, 8) ^ 1, graph.xor(10, 12) ^ 1, 3) ^ 1
    literals, variables = encode(graph.circuit(graph.conjunction(goal, 10)))
    assert variables == 8 and sorted(np.abs(literals[-5:])) == [0, 0, 1, 7, 8]


def test_evaluation_and_the_cone_of_influence_agree_with_the_reference():
    for circuit in circuits(1, 200):
        tables, (cone, kept) = edge_tables(circuit), cone_of_influence(circuit)
        for row in Random(0).choices(range(1 << circuit.inputs), k=8):
            values = edge_values(circuit, inputs := row >> np.arange(circuit.inputs) & 1 == 1)
            assert values.tolist() == [bool(table >> row & 1) for table in tables]
            assert edge_values(cone, inputs[kept - 1])[cone.output] == values[circuit.output]
        assert {*(cone.fanins >> 1).tolist(), cone.output >> 1} == set(range(cone.nodes))
