import functools
import operator
from random import Random

import numpy as np
import pytest

from satfolio_server.circuits.aig import Circuit, new_builder
from satfolio_server.circuits.covers import MOST_CUBES, cover
from satfolio_server.circuits.tables import MOST_ANDS_A_TABLE, make_function
from tests.support.circuits import edge_tables, input_tables, random_circuit


def tables_of(inputs):
    """All for up to three inputs. Otherwise random ones, and those of small circuits, which decompose."""
    if inputs <= 3:
        return range(1 << (1 << inputs))
    random = Random(inputs)
    circuits = (circuit for _ in range(20) if (circuit := random_circuit(random, inputs, 8)).inputs == inputs)
    return [*(random.getrandbits(1 << inputs) for _ in range(200)), *(t for c in circuits for t in edge_tables(c))]


def as_word(table, inputs):
    return int(np.uint64(sum(table << shift for shift in range(0, 64, 1 << inputs))).view(np.int64))


def built(table, edges, inputs):
    graph = new_builder(inputs, MOST_ANDS_A_TABLE)
    output = make_function(graph, as_word(table, inputs), np.array(edges), inputs, np.empty(64, np.int64))
    return Circuit(inputs, output, graph.fanins[: 2 * graph.size[0]])


@pytest.mark.parametrize("inputs", range(1, 7))
def test_a_function_is_built_of_any_edges(inputs):
    """They may be negated, constant or repeated."""
    random = Random(0)
    for table in tables_of(inputs):
        for edges in (range(2, 2 * inputs + 2, 2), random.choices(range(2 * inputs + 2), k=inputs)):
            circuit = built(table, edges, inputs)
            tables = edge_tables(circuit)
            rows = [sum((tables[edge] >> row & 1) << i for i, edge in enumerate(edges)) for row in range(1 << inputs)]
            assert tables[circuit.output] == sum((table >> own & 1) << row for row, own in enumerate(rows))
            assert circuit.ands <= MOST_ANDS_A_TABLE


def test_parities_and_multiplexers_get_three_ands_a_gate():
    a, b, c = input_tables(3)
    assert built(a & b | ~a & c, [2, 4, 6], 3).ands == built(c & a | ~c & b, [2, 4, 6], 3).ands == 3
    assert built(functools.reduce(operator.xor, input_tables(6)), range(2, 14, 2), 6).ands == 15


def rows_of(cube, inputs):
    return {row for row in range(1 << inputs) if not (row ^ cube >> 8) & cube & 255}


@pytest.mark.parametrize("inputs", range(1, 6))
def test_a_cover_is_exact_prime_and_irredundant(inputs):
    for table in tables_of(inputs):
        cubes = np.empty(MOST_CUBES, np.int64)
        cubes = cubes[: cover(as_word(table, inputs), cubes)].tolist()
        true, covered = {row for row in range(1 << inputs) if table >> row & 1}, [rows_of(c, inputs) for c in cubes]
        assert set().union(*covered) == true
        for cube, rows in zip(cubes, covered, strict=True):
            assert cube & 255 < 1 << inputs
            assert not any(rows_of(cube ^ 1 << i, inputs) <= true for i in range(inputs) if cube >> i & 1)
            assert rows.difference(*(other for other in covered if other is not rows))
