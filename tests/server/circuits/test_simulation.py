from collections import Counter
from random import Random

import pytest

from satfolio_server.circuits.program import INNER_INPUTS, REQUIRE, compile_program, simulation_work
from satfolio_server.solvers.claim import NoValues
from satfolio_server.solvers.simulation import search
from tests.support.circuits import TRIALS, Graph, edge_tables, random_circuit, truth_table


def row_found(circuit):
    values = search(compile_program(circuit))
    return None if values is NoValues.UNSATISFIABLE else sum(int(value) << i for i, value in enumerate(values))


@pytest.mark.parametrize("inputs", [1, 4, 10, 11, 12, 13, 16])
def test_agrees_with_brute_force(inputs):
    random, answers = Random(inputs), Counter()
    for _ in range(TRIALS // 3):
        circuit = random_circuit(random, inputs, random.choice((0, 10, 80)), conjuncts=20)
        row, table = row_found(circuit), truth_table(circuit)
        assert table == 0 if row is None else table >> row & 1
        answers[row is None] += 1
    assert min(answers[True], answers[False]) > 10


@pytest.mark.parametrize("inputs", [12, 14, 17])
def test_a_last_remaining_solution_is_found(inputs):
    """Gates are pinned to their values in one row until only that is left, so a stale or overwritten value shows."""
    random, levels, reused = Random(inputs), set(), 0
    for _ in range(TRIALS // 10):
        while (circuit := random_circuit(random, inputs, 60)).inputs < inputs:
            pass
        tables, row, graph = edge_tables(circuit), random.getrandbits(inputs), Graph(inputs)
        graph.fanins, pinned, solutions = circuit.fanins.tolist(), [], -1
        for edge in range(len(tables) - 1, 1, -1):
            if tables[edge] >> row & 1 and solutions & tables[edge] != solutions:
                pinned.append(edge)
                solutions &= tables[edge]
        output = graph.conjunction(*pinned)
        assert row_found(graph.circuit(output)) == row
        other = graph.conjunction(*(2 * i + 3 - (row >> i & 1) for i in range(inputs))) ^ 1
        assert row_found(graph.circuit(graph.conjunction(output, other))) is None
        program = compile_program(graph.circuit(output))
        levels.add(len(set(program.starts)))
        reused += program.rows < 1 + inputs + sum(program.operations[:, 0] != REQUIRE)
    assert reused and max(levels) > (inputs - INNER_INPUTS + 1) / 2


def test_the_work_counts_each_gate_as_often_as_its_inputs_change():
    def parity(inputs):
        graph, edge = Graph(inputs), 2
        for other in range(4, 2 * inputs + 2, 2):
            edge = graph.xor(edge, other)
        return graph.circuit(edge)

    assert simulation_work(parity(11)) == 10 + 1
    assert simulation_work(parity(14)) == 10 + (2 + 4 + 8) + 8
    assert simulation_work(parity(62)) < simulation_work(parity(63)) == float("inf")
