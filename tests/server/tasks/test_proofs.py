import os
import resource
from random import Random

import dratify
import pytest

from benchmarks.random_tester.lrat import faults_of_lrat, parse_lrat
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.proofs.verification import verify
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import cadical, native
from satfolio_server.solvers.claim import NoValues
from satfolio_server.tasks.definitions import Prove
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, Verdict
from tests.server.solvers.crafted import pigeonhole
from tests.support.formulas import (
    contents,
    dimacs,
    holding,
    messy_assumptions,
    messy_formula,
    parse,
    stored,
    uniform_formula,
    units,
)
from tests.support.solving import MEMBERS, assert_is_core, assert_satisfied, defined, is_satisfiable

PROVERS = [
    *(member for member in MEMBERS.values() if member.declared.proves and not member.transforms),
    defined("minicdcl(split=1, reduceint=2, vivify=10)"),
]
EACH_SOLVER = pytest.mark.parametrize("solver", PROVERS, ids=lambda solver: solver.name)
EACH_KIND = pytest.mark.parametrize(
    "solver", [MEMBERS[name] for name in ("kissat", "cadical", "glucose", "lookahead")], ids=lambda solver: solver.name
)


def run_prove(solver, clauses, assumptions, wanted, most_bytes=2**26, report_loaded=lambda: None):
    with (
        stored(dimacs(clauses), assumptions=assumptions) as (file, _),
        holding(b"left by an earlier run") as scratch,
        holding(b"likewise") as target,
        (context := TaskContext([file, scratch, target], 2**30, report_loaded)).cleanup,
    ):
        answer = Prove(solver, wanted, most_bytes).run(context)
        assert (os.fstat(scratch).st_size, os.fstat(target).st_size) == (0, getattr(answer, "proof_bytes", 0))
        return answer, contents(target)


def prove(solver, clauses, assumptions=(), core=False, **options):
    answer, proof = run_prove(solver, clauses, assumptions, Evidence(core, proof=True), **options)
    return answer, proof.decode()


def is_proof(clauses, proof):
    return dratify.check_proof(dratify.parse_dimacs(dimacs(clauses).decode()), proof).ok


def assert_right(solver, clauses, assumptions=(), core=False):
    """Returns the proof, if the formula is unsatisfiable."""
    core = core and solver.declared.gives_cores
    (answer, proof), whole = prove(solver, clauses, assumptions, core), clauses + units(assumptions)
    if answer.verdict is Verdict.SAT:
        assert_satisfied(whole, answer.bitmap)
        return None
    lines = proof.splitlines()
    assert answer.verdict is Verdict.UNSAT and proof.endswith("0\n") and lines.index("0") == len(lines) - 1
    assert is_proof(whole, proof), (clauses, assumptions)
    if core:
        assert_is_core(clauses, assumptions, answer.core)
    return proof


def spread_out(clauses):
    return [[7 * literal for literal in clause] for clause in clauses]


def roughened(random, clauses):
    """With gaps between numbers, repeated literals and clauses, and tautologies."""
    clauses = [clause + clause[:1] if random.random() < 0.1 else clause for clause in spread_out(clauses)]
    return [[3, -3], *clauses, *clauses[:9], [7, 14, -7]]


@EACH_SOLVER
def test_messy_formulas(solver):
    random = Random(1)
    formulas = [[], [[]], [[1], []], [[5], [-5]], [[2, -2]], *(messy_formula(random) for _ in range(100))]
    proofs = [assert_right(solver, c, messy_assumptions(random, c), core=random.random() < 0.5) for c in formulas]
    assert None in proofs and "0\n" in proofs


@EACH_SOLVER
@pytest.mark.parametrize("core", [False, True])
def test_searches_under_assumptions(solver, core):
    random = Random(2)
    formulas = [roughened(random, uniform_formula(random, 70, 290)) for _ in range(8)]
    proofs = [assert_right(solver, clauses, (7, -21, 900, 7), core) for clauses in formulas]
    assert max(len(proof or "") for proof in proofs) > 100


@EACH_KIND
def test_a_search_long_enough_to_simplify_and_forget(solver):
    assert "\nd " in assert_right(solver, spread_out(uniform_formula(Random(3), 165, 760)))


@pytest.mark.parametrize(
    ("length", "variables", "ratio"), [(2, 200, 2), (4, 36, 11), (5, 24, 23), (7, 14, 95), (8, 10, 200)]
)
def test_both_look_ahead_searches(length, variables, ratio):
    random = Random(length)
    formulas = [roughened(random, uniform_formula(random, variables, ratio * variables, length)) for _ in range(2)]
    proofs = [assert_right(MEMBERS["lookahead"], clauses) for clauses in formulas]
    assert max(len(proof or "") for proof in proofs) > 2


@pytest.mark.parametrize("name", ["cadical-factor", "kissat"])
def test_new_variables_come_after_the_declared_ones(name):
    clauses = spread_out(pigeonhole(8, 7))
    proof = assert_right(MEMBERS[name], clauses, (500,), core=True)
    known = {abs(literal) for clause in clauses for literal in clause} | {0, 500}
    assert min({abs(int(word)) for word in proof.split() if word != "d"} - known) == 501


@EACH_KIND
def test_damaged_proofs_fail(solver):
    clauses = uniform_formula(Random(4), 80, 380)
    lines = assert_right(solver, clauses).splitlines(keepends=True)
    half = len(lines) // 2
    for damaged in (lines[:-1], lines[half:], [*lines[:half], "0\n"], ["1 0\n", "-1 0\n", *lines]):
        assert not is_proof(clauses, "".join(damaged))
    assert is_satisfiable(clauses[:250]) and not is_proof(clauses[:250], "".join(lines))


@EACH_KIND
def test_the_bound_is_exact_and_spares_assignments(solver):
    clauses = uniform_formula(Random(4), 80, 380)
    answer, proof = prove(solver, clauses)
    assert prove(solver, clauses, most_bytes=len(proof)) == (answer, proof)
    for most_bytes in (len(proof) - 1, 10):
        assert prove(solver, clauses, most_bytes=most_bytes) == (Answer(Verdict.PROOF_TOO_LARGE), "")
    assert prove(solver, uniform_formula(Random(5), 150, 600), most_bytes=10)[0].verdict is Verdict.SAT


def test_the_files_count_against_the_solvers_memory():
    before, seen = resource.getrlimit(resource.RLIMIT_DATA), []
    resource.setrlimit(resource.RLIMIT_DATA, (2**40, before[1]))
    try:
        prove(MEMBERS["cadical"], [[1]], report_loaded=lambda: seen.append(resource.getrlimit(resource.RLIMIT_DATA)[0]))
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
    assert seen == [2**40 - 2 * 2**26]


@pytest.mark.parametrize("name", ["kissat", "cadical", "cadical-factor", "glucose", "lookahead"])
def test_lrat_and_checks_on_the_formula_as_it_was_sent(name):
    random, solver = Random(6), MEMBERS[name]
    formulas = [[[]], [[5, 5], [-5]], spread_out(pigeonhole(7, 6)), *(messy_formula(random) for _ in range(60))]
    for clauses in formulas + [roughened(random, uniform_formula(random, 70, 320)) for _ in range(6)]:
        assumptions, core = messy_assumptions(random, clauses), solver.declared.gives_cores and random.random() < 0.5
        format = random.choice([ProofFormat.LRAT, ProofFormat.BINARY_LRAT])
        answer, proof = run_prove(solver, clauses, assumptions, Evidence(core, True, random.random() < 0.5, format))
        checked, nothing = run_prove(solver, clauses, assumptions, Evidence(core, check=True))
        is_refuted = not is_satisfiable(whole := clauses + units(assumptions))
        assert (answer.verdict is Verdict.UNSAT, checked.proof_is_checked, nothing) == (is_refuted, is_refuted, b"")
        assert not is_refuted or faults_of_lrat(whole, parse_lrat(proof, format.is_binary)) is None


@pytest.mark.parametrize("name", ["cadical-factor", "kissat"])
@pytest.mark.parametrize("format", [ProofFormat.DRAT, ProofFormat.BINARY_DRAT])
def test_a_proof_with_new_variables_is_checked(name, format):
    clauses = spread_out(pigeonhole(8, 7))
    answer, proof = run_prove(MEMBERS[name], clauses, (), Evidence(False, True, True, format))
    assert answer.proof_is_checked and (b"\0" in proof) is format.is_binary
    verify(parse(dimacs(clauses)), iter([proof]))


@pytest.mark.parametrize("name", ["cadical", "kissat"])
def test_a_solver_that_lies_has_crashed(monkeypatch, name):
    monkeypatch.setattr(native, "claim_for", lambda *_: NoValues.UNSATISFIABLE)
    outcome, proof = run_prove(MEMBERS[name], uniform_formula(Random(5), 100, 400), (), Evidence(check=True))
    assert "its proof is wrong" in outcome.detail and not outcome.out_of_memory and not proof


def test_a_core_that_is_too_small_fails_the_check(monkeypatch):
    monkeypatch.setattr(cadical, "_failed", lambda _, literal: literal == 1)
    outcome, _ = run_prove(MEMBERS["cadical"], [[-1, -2]], (1, 2), Evidence(core=True, check=True))
    assert "its proof is wrong" in outcome.detail


def test_cadicals_proof_is_checked_without_being_stored():
    answer, _ = run_prove(MEMBERS["cadical"], uniform_formula(Random(4), 80, 380), (), Evidence(check=True), 10)
    assert answer.proof_is_checked
