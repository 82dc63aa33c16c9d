from random import Random

import pytest

from satfolio_server.circuits.aiger import from_aiger, to_aiger
from tests.support.circuits import Graph, random_circuit


def test_the_formats_own_example_of_an_and():
    graph = Graph(2)
    assert to_aiger(graph.circuit(graph.conjunction(2, 4))) == b"aig 3 2 0 1 1\n6\n\x02\x02"


@pytest.mark.parametrize(("inputs", "gates"), [(1, 0), (5, 30), (100, 300), (2_000_000, 20)])
def test_a_circuit_reads_back_whatever_comment_follows(inputs, gates):
    for random in map(Random, range(2 if inputs > 100 else 20)):
        circuit = random_circuit(random, inputs, gates)
        read = from_aiger(to_aiger(circuit) + b"c\na comment\n")
        assert read[:2] == circuit[:2] and read.fanins.tobytes() == circuit.fanins.tobytes()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"aag 3 2 0 1 1\n6\n\x02\x02",
        b"aig 4 2 1 1 1\n6\n\x02\x02",
        b"aig 3 2 0 2 1\n6\n\x02\x02",
        b"aig 1 5 0 1 -4\n2\n",
        b"aig 3 2 0 1 1\n8\n\x02\x02",
        b"aig 3 2 0 1 1\n-1\n\x02\x02",
        b"aig 3 2 0 1 1\n6\n\x00\x02",
        b"aig 3 2 0 1 1\n6\n\x02\x05",
        b"aig 3 2 0 1 1\n6\n\x02\x82",
        b"aig 3 2 0 1 1\n6\n" + b"\xff" * 20,
        b"aig 100000000002 2 0 1 100000000000\n6\n\x02\x02",
    ],
)
def test_a_damaged_file_is_refused(content):
    with pytest.raises(ValueError):
        from_aiger(content)


def test_a_cut_file_is_refused_and_a_mutant_is_at_least_acyclic():
    random, read = Random(0), 0
    whole = to_aiger(random_circuit(random, 100, 100, conjuncts=30))
    for length in range(len(whole)):
        with pytest.raises(ValueError):
            from_aiger(whole[:length])
        try:
            circuit = from_aiger(whole[:length] + random.randbytes(1) + whole[length + 1 :])
        except ValueError:
            continue
        read += 1
        ands = enumerate(circuit.fanins.reshape(-1, 2).tolist()[circuit.inputs + 1 :], circuit.inputs + 1)
        assert all(2 <= low <= high < 2 * node for node, (low, high) in ands) and circuit.output < 2 * circuit.nodes
    assert 0 < read < len(whole)
