"""Gate recovery and the circuit that is built from it.

For a longer run of this folder, set FUZZ_TRIALS=5000. Kernels check no bounds, so also run it now and then with
NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR.
"""

import functools
import operator
from collections import Counter
from random import Random

import numpy as np
import pytest

from benchmarks.random_tester.circuits import GATE_KINDS, Circuit, circuit_formula, scrambled, signed
from benchmarks.random_tester.odd_circuits import odd_circuit_formula, wide_miter
from satfolio_server.circuits.construction import build_circuit
from satfolio_server.circuits.recovery import recover_gates
from satfolio_server.formula.index import index_formula
from satfolio_server.tasks.results import Verdict
from tests.support.circuits import TRIALS, edge_tables
from tests.support.formulas import dimacs, messy_formula, parse, uniform_formula
from tests.support.solving import MEMBERS, defined, is_satisfiable, verdict_of


def gates_in(clauses):
    return recover_gates(index_formula(parse(dimacs(clauses))))


@pytest.mark.parametrize(
    "generate", [lambda random: circuit_formula(random, 10), messy_formula], ids=["circuit", "messy"]
)
def test_the_circuit_has_a_solution_exactly_if_the_formula_has_and_each_is_one_of_the_formula(generate):
    answers = Counter()
    for seed in range(3 * TRIALS):
        formula = parse(dimacs(clauses := generate(Random(seed))))
        if not clauses or (gates := recover_gates(index := index_formula(formula))) is None:
            continue
        circuit, edges = build_circuit(index, gates)
        if circuit.inputs > 16:
            continue
        tables, solutions = edge_tables(circuit), -1
        edge_of = dict(zip(formula.sent_numbers.tolist(), edges.tolist(), strict=True))
        for clause in clauses:
            solutions &= functools.reduce(operator.or_, (tables[edge_of[abs(v)] ^ (v < 0)] for v in clause))
        assert tables[circuit.output] & ~solutions == 0, seed
        assert bool(tables[circuit.output]) == is_satisfiable(clauses), seed
        answers[bool(tables[circuit.output])] += 1
    assert min(answers[True], answers[False]) > TRIALS / 40


@pytest.mark.parametrize("generate", [circuit_formula, odd_circuit_formula])
def test_every_route_from_the_circuit_agrees_with_another_solver(generate):
    routes = [defined(f"circuit > {rest}") for rest in ("minicdcl(split=1)", "reencode > minicdcl(split=1)")]
    simulation, answers = defined("circuit > simulation(most_work=18)"), Counter()
    for seed in range(TRIALS):
        clauses = generate(Random(seed))
        truth = Verdict.SAT if is_satisfiable(clauses) else Verdict.UNSAT
        expected = truth if gates_in(clauses) or not clauses else Verdict.GAVE_UP
        assert [verdict_of(route, clauses) for route in routes] == [expected] * 2, seed
        assert verdict_of(simulation, clauses) in (expected, Verdict.GAVE_UP), seed
        answers[expected] += 1
    assert min(answers[Verdict.SAT], answers[Verdict.UNSAT]) > TRIALS / 8 > answers[Verdict.GAVE_UP] / 2


@pytest.mark.parametrize("outputs", [300, 3000])
def test_a_goal_of_one_long_clause(outputs):
    for seed in range(3):
        clauses = wide_miter(Random(seed), outputs)
        assert (verdict_of(MEMBERS["circuit-minicdcl"], clauses) is Verdict.SAT) == is_satisfiable(clauses)


def chain_of(random, kind):
    """Each gate reads the one before it, and some of the same few inputs."""
    circuit, width = Circuit(random, 200), {"ite": 3, "majority": 3, "table": 4}.get(kind, random.randint(2, 4))
    for _ in range(30):
        circuit.add(kind, signed(random, [circuit.variables, *random.sample(range(1, 6), width - 1)]))
    return circuit


EACH_KIND = pytest.mark.parametrize("kind", [kind for kind in GATE_KINDS if kind != "equivalence"])


@EACH_KIND
def test_all_gates_are_recovered_whatever_the_shuffle(kind):
    for random in map(Random, range(20)):
        circuit = chain_of(random, kind)
        clauses = circuit.encode([[circuit.variables]], one_sided=False)
        for gates in map(gates_in, (clauses, scrambled(random, clauses))):
            assert len(gates.constraints) == 1
            if kind != "table":  # A random table may ignore an input, or be constant.
                assert (len(gates.outputs), gates.one_sided) == (30, 0)


@EACH_KIND
def test_one_sided_gates_are_recovered_and_most_of_them_after_a_shuffle(kind):
    """In a shuffled formula, an input that occurs in only one sign may be taken for a gate's output."""
    shares = []
    for random in map(Random, range(20)):
        circuit = chain_of(random, kind)
        clauses = circuit.encode([[circuit.variables]], one_sided=True)
        gates, shuffled = gates_in(clauses), gates_in(scrambled(random, clauses))
        assert len(gates.constraints) == 1 and gates.one_sided
        shares.append(1 - len(shuffled.constraints) / len(clauses) if shuffled else 0)
    assert np.mean(shares) > 0.8


def test_constraints_that_are_not_units_do_not_hide_the_gates():
    for random in map(Random, range(20)):
        circuit = chain_of(random, "and")
        constraints = [signed(random, random.sample(range(201, circuit.variables + 1), 3)) for _ in range(5)]
        assert len(gates_in(scrambled(random, circuit.encode(constraints, False))).outputs) >= 25


def test_equal_gates_are_merged_however_they_were_written():
    for random in map(Random, range(20)):
        circuit = Circuit(random, 3)
        pair = [circuit.add("majority", random.sample([1, -2, 3], 3)) for _ in range(2)]
        clauses = circuit.encode([[circuit.add("xor", pair)]], False)
        assert build_circuit(index := index_formula(parse(dimacs(clauses))), recover_gates(index))[0].output == 0


@pytest.mark.parametrize(("variables", "clauses", "length"), [(200, 850, 3), (5000, 21_000, 3), (60, 1260, 5)])
def test_random_formulas_are_no_circuits(variables, clauses, length):
    assert gates_in(uniform_formula(Random(0), variables, clauses, length)) is None
