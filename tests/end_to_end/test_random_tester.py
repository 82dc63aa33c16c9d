"""A short run of the random tester, and proof that its checks can fail."""

from dataclasses import replace
from random import Random

import pytest

from benchmarks.random_tester.cases import Case, Query, draw_case
from benchmarks.random_tester.checks import faults_of, is_satisfiable
from benchmarks.random_tester.circuits import GATE_KINDS, Circuit, circuit_formula
from benchmarks.random_tester.formulas import KINDS
from benchmarks.random_tester.tester import RandomTester, completeness_of_members
from satfolio_client import End, Result, Stage, Status, Step


@pytest.fixture(scope="module")
def members():
    return completeness_of_members()


def faults_in(tester, members, kinds, count):
    cases = (draw_case(0, number, list(members), kinds) for number in range(count))
    return [(number, case, faults) for number, case in enumerate(cases) if (faults := tester.faults_in(case))]


def test_small_formulas(client, members):
    tester = RandomTester(client, members)
    assert faults_in(tester, members, [name for name, kind in KINDS.items() if kind.weight >= 1], 800) == []
    assert {member for member, answer in +tester.counts if answer != "refused"} == set(members)
    assert all(tester.counts["portfolio", answer] for answer in ("SAT", "UNSAT", "cores", "proofs", "checked"))


@pytest.mark.parametrize(
    ("kind", "count"), [("large", 6), ("very-large", 1), ("wide-miter", 2), ("many-assumptions", 2)]
)
def test_large_formulas(client, members, kind, count):
    assert faults_in(RandomTester(client, members), ["portfolio", "session"], [kind], count) == []


SAT = Result(Status.SAT, variables=3, bitmap=b"\x05")
UNSAT = Result(Status.UNSAT, core=[-1, -2])
REFUTED = Query([[1, 2, 3], [1, 2, -3], [4, 5]], [-1, -2, 4])
SATISFIED = Query([[1, 2], [-2, -3]], [3])
NEEDS_SEARCH = Query([[1, 2], [1, -2], [-1, 2], [-1, -2]], [])


@pytest.mark.parametrize(
    ("query", "result", "proof", "fault"),
    [
        (SATISFIED, SAT, b"", None),
        (REFUTED, UNSAT, b"0\n", None),
        (NEEDS_SEARCH, replace(UNSAT, core=[]), b"1 0\n0\n", None),
        (SATISFIED, UNSAT, b"0\n", "wrong status"),
        (REFUTED, SAT, b"", "wrong status"),
        (SATISFIED, replace(SAT, bitmap=b"\x07"), b"", "wrong assignment"),
        (SATISFIED, replace(SAT, bitmap=b"\x01"), b"", "wrong assignment"),
        (SATISFIED, replace(SAT, variables=2), b"", "wrong assignment"),
        (SATISFIED, replace(SAT, trace=(Step(Stage.SOLVE, "kissat", End.CRASHED, 0),)), b"", "crashed"),
        (SATISFIED, SAT, b"0\n", "wrong proof"),
        (REFUTED, replace(UNSAT, core=None), b"0\n", "wrong core"),
        (REFUTED, replace(UNSAT, core=[]), b"0\n", "wrong core"),
        (REFUTED, replace(UNSAT, core=[-1, -2, 5]), b"0\n", "wrong core"),
        (REFUTED, UNSAT, b"", "wrong proof"),
        (REFUTED, replace(UNSAT, checked=True), b"0\n", "wrong check"),
        (NEEDS_SEARCH, replace(UNSAT, core=[]), b"0\n", "wrong proof"),
    ],
)
def test_each_kind_of_fault_is_noticed(query, result, proof, fault):
    case = Case("messy", "kissat", [query], core=True, proof=True)
    found = faults_of(case, query, is_satisfiable(query.clauses, query.assumptions), result, proof)
    assert [text.partition(":")[0] for text in found] == ([fault] if fault else [])


@pytest.mark.parametrize("kind", GATE_KINDS)
def test_a_gate_is_a_function_and_its_rewritten_copy_is_the_same_one(kind):
    for seed in range(30):
        circuit = Circuit(Random(seed), inputs=3)
        output = circuit.add(kind, [1] if kind == "equivalence" else [1, -2, 3])
        copy = circuit.add_rewritten(circuit.gates[0])
        clauses = circuit.encode([], one_sided=False)
        assert all(is_satisfiable(clauses, [a, b, c]) for a in (1, -1) for b in (2, -2) for c in (3, -3))
        assert not is_satisfiable([*clauses, [output, copy], [-output, -copy]])


def test_circuits_are_satisfiable_about_half_of_the_time():
    assert 120 < sum(is_satisfiable(circuit_formula(Random(seed))) for seed in range(300)) < 200
