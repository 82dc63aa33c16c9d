"""Chains of transforms, in the test's own process."""

from collections import Counter
from random import Random

import pytest

from benchmarks.random_tester.circuits import circuit_formula
from benchmarks.random_tester.odd_circuits import odd_circuit_formula
from satfolio_server.catalog.members import parse_form
from satfolio_server.formula import memory_file
from satfolio_server.tasks.definitions import Transform
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, Verdict
from satfolio_server.transforms import circuit, sweep
from tests.support.formulas import XOR_GATE, holding, messy_assumptions, units
from tests.support.solving import answer_of, defined, is_satisfiable, prepared


@pytest.mark.parametrize(
    "definition",
    [
        "circuit > sweep > kissat",
        "circuit > sweep(conflicts=1) > reencode(leaves=3, cuts=8) > cadical",
        "circuit > sweep > cryptominisat",
        "circuit > sweep > simulation",
        "circuit > reencode > lookahead",
        "circuit > reencode > circuit > minisat",
        "circuit > symmetry > glucose",
        "symmetry > circuit > reencode > kissat",
    ],
)
def test_a_chain_agrees_with_another_solver(definition):
    verdicts = Counter()
    for seed in range(40 if "sweep" in definition else 200):
        random = Random(f"{definition} {seed}")
        clauses = odd_circuit_formula(random) if seed > 180 else circuit_formula(random, 12)
        assumptions = messy_assumptions(random, clauses)[: seed % 3]
        truth = Verdict.SAT if is_satisfiable(clauses + units(assumptions)) else Verdict.UNSAT
        verdicts[verdict := answer_of(defined(definition), clauses, assumptions).verdict] += 1
        assert verdict in (truth, Verdict.GAVE_UP), seed
    assert min(verdicts[Verdict.SAT], verdicts[Verdict.UNSAT]) > 5


def test_sweeping_refutes_a_miter_that_hashing_leaves():
    swept = 0
    for clauses in (circuit_formula(Random(seed), 12, damaged=False) for seed in range(40)):
        with prepared("circuit >", clauses, Evidence()) as (_, early):
            if not early and not is_satisfiable(clauses):
                with prepared("circuit > sweep >", clauses, Evidence()) as (_, answer):
                    assert answer.verdict is Verdict.UNSAT
                swept += 1
    assert swept > 3


def test_a_sweeping_program_that_fails_gives_no_answer(monkeypatch):
    for program in ("false", "true"):
        monkeypatch.setattr(sweep, "_program", lambda program=program: program)
        with prepared("circuit > sweep >", XOR_GATE, Evidence()) as (_, outcome):
            assert outcome and not isinstance(outcome, Answer)


def test_a_form_is_sealed_and_not_made_twice(monkeypatch):
    with prepared("circuit >", XOR_GATE, Evidence()) as (context, _):
        monkeypatch.delattr(circuit, "apply")
        assert memory_file.is_sealed(context.files[1])
        assert Transform(parse_form("circuit >"), Evidence(), 2**30).run(context).variables == 3


def test_a_form_must_fit_its_room_and_overwrites_an_evicted_run():
    with prepared("", XOR_GATE, Evidence()) as (context, _), holding(b"left by an earlier run" * 99) as form:
        context.files = [*context.files, form]
        with pytest.raises(MemoryError):
            Transform(parse_form("circuit >"), Evidence(), 10).run(context)
        assert Transform(parse_form("circuit >"), Evidence(), 2**30).run(context).clauses == 5
