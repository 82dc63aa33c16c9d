from random import Random

import pytest

from benchmarks.random_tester.circuits import Circuit
from tests.support.features import measure, measured
from tests.support.formulas import hard_formula


def features_of(circuit, goal, one_sided=False):
    return measure("circuit", circuit.encode([[goal]], one_sided))


def test_a_chain_of_xors():
    circuit, parity = Circuit(Random(0), 12), 1
    for other in range(2, 13):
        parity = circuit.add("xor", [parity, other])
    values = features_of(circuit, parity)
    assert values == pytest.approx(
        {
            **{"gates_per_clause": 11 / 45, "one_sided_gates": 0, "constraints_per_clause": 1 / 45, "clauses_kept": 1},
            **{"inputs": 12, "ands": 33, "ands_per_gate": 3, "inputs_per_and": 12 / 33},
            **{"circuit_depth": 22, "circuit_width": 1.5, "xors_per_and": 1 / 3, "muxes_per_and": 0},
            **{"constant_candidates": 0, "equivalence_candidates": 0, "simulation_work": 10 + 2 + 2},
        }
    )


def test_a_multiplexer():
    circuit = Circuit(Random(0), 3)
    values = features_of(circuit, circuit.add("ite", [1, 2, 3]))
    assert (values["ands"], values["xors_per_and"], values["muxes_per_and"]) == (3, 0, pytest.approx(1 / 3))


def test_a_miter_has_candidates_that_hashing_cannot_merge():
    """(a & b) & c and a & (b & c) are equal, and so are the two inner ANDs of their XOR, which is constant."""
    circuit = Circuit(Random(0), 3)
    pair = circuit.add("and", [circuit.add("and", [1, 2]), 3]), circuit.add("and", [1, circuit.add("and", [2, 3])])
    values = features_of(circuit, circuit.add("xor", list(pair)))
    assert [values["ands"] * values[f"{kind}_candidates"] for kind in ("constant", "equivalence")] == pytest.approx(
        [1, 3]
    )


def test_one_sided_gates_with_too_many_inputs_to_simulate():
    circuit = Circuit(Random(0), 80)
    terms = [circuit.add("and", [-v, -v - 1]) for v in range(1, 81, 2)]  # So that no input is a pure literal.
    terms += [circuit.add("and", [v, v + 1]) for v in range(1, 81, 2)]
    values = features_of(circuit, circuit.add("or", terms), one_sided=True)
    assert (values["one_sided_gates"], values["inputs"], values["simulation_work"]) == (1, 80, 2.0**70)


def test_a_random_formula_has_none():
    assert measured("circuit", hard_formula()) is None
