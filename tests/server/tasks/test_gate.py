from unittest.mock import Mock

import numpy as np
import pytest

from satfolio_server.proofs.formats import WrongProofError
from satfolio_server.runtime.failure import Failure
from satfolio_server.solvers.claim import Core, NoValues
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.results import Answer, ProofTooLargeError, Verdict
from satfolio_server.transforms import circuit
from tests.support.features import measured
from tests.support.formulas import parse
from tests.support.solving import MEMBERS, answer_of, defined, prepared

GAVE_UP = Answer(Verdict.GAVE_UP)
AND = [[-3, 1], [-3, 2], [3, -1, -2]]


def judged(claim, assumptions=(-10, 30), certify=None, **evidence):
    """Claims are in the stored numbers 1, 2 and 3."""
    formula = parse(b"10 20 0 -20 -30 0", assumptions=assumptions)
    return judge(formula, claim, Evidence(**evidence), certify)


@pytest.mark.parametrize(("values", "assumptions"), [([0, 0, 0], ()), ([1, 0, 1], (-10,)), ([1, 0], ()), ([], ())])
def test_an_assignment_must_satisfy_every_clause_and_assumption(values, assumptions):
    assert judged(np.array(values, bool), assumptions) == Answer(Verdict.WRONG_ASSIGNMENT)


def test_an_assignment_needs_no_other_evidence():
    answer = judged(np.array([True, False, True]), (30,), core=True, proof=True)
    assert answer == Answer(Verdict.SAT, (1 << 9 | 1 << 29).to_bytes(4, "little"), variables=30)


def test_a_core_is_given_as_it_was_sent_and_only_on_request():
    assert judged(Core([3, -1, 3]), (-10, 30, -10), core=True).core == (-10, 30)
    assert judged(Core([3, -1])) == Answer(Verdict.UNSAT, variables=30)


@pytest.mark.parametrize("core", [[1], [-1, 2], [99]])
def test_a_core_of_other_literals_is_a_failure(core):
    assert isinstance(judged(Core(core), core=True), Failure)


def test_unsat_without_a_core_answers_only_where_none_is_needed():
    assert judged(NoValues.UNSATISFIABLE, core=True) == GAVE_UP
    assert judged(NoValues.UNSATISFIABLE, (), core=True).core == ()
    assert judged(NoValues.UNSATISFIABLE).verdict is Verdict.UNSAT


def test_unsat_answers_a_request_for_a_proof_only_with_one():
    assert judged(NoValues.UNSATISFIABLE, proof=True) == judged(Core([3]), core=True, proof=True) == GAVE_UP
    too_large = Mock(side_effect=ProofTooLargeError)
    assert judged(NoValues.UNSATISFIABLE, certify=too_large, proof=True) == Answer(Verdict.PROOF_TOO_LARGE)
    assert judged(NoValues.UNSATISFIABLE, certify=lambda _: 7, proof=True).proof_bytes == 7
    assert judged(NoValues.GAVE_UP, certify=lambda _: 7, proof=True) == GAVE_UP


def test_unsat_answers_a_request_for_a_check_only_once_it_has_passed():
    assert judged(NoValues.UNSATISFIABLE, check=True) == GAVE_UP
    assert judged(NoValues.UNSATISFIABLE, certify=lambda _: 0, check=True).proof_is_checked
    assert not judged(NoValues.UNSATISFIABLE, certify=lambda _: 7, proof=True).proof_is_checked
    for error, out_of_memory in ((WrongProofError, False), (ProofTooLargeError, True)):
        failure = judged(NoValues.UNSATISFIABLE, certify=Mock(side_effect=error), check=True)
        assert isinstance(failure, Failure) and failure.out_of_memory is out_of_memory


@pytest.mark.parametrize("group", ["lp", "dpll", "local_search", "cdcl"])
def test_a_probes_refutation_counts_only_without_evidence(group):
    assert measured(group, AND, (3, -1)).answer.verdict is Verdict.UNSAT
    assert measured(group, AND, (3, -1), core=True).answer is measured(group, AND, (3, -1), proof=True).answer is None
    assert measured(group, AND, (3,), core=True, proof=True).answer.bitmap == b"\7"


@pytest.mark.parametrize("form", ["circuit >", "symmetry >"])
@pytest.mark.parametrize(
    ("wanted", "verdict"),
    [(Evidence(), Verdict.UNSAT), (Evidence(core=True), Verdict.GAVE_UP), (Evidence(proof=True), Verdict.GAVE_UP)],
)
def test_a_transforms_refutation_counts_only_without_evidence(form, wanted, verdict):
    with prepared(form, AND, wanted, (3, -1)) as (_, answer):
        assert answer.verdict is verdict


def test_a_transforms_assignment_is_checked(monkeypatch):
    with prepared("circuit >", AND, Evidence(True, True), (3, 1, 2)) as (_, answer):
        assert answer == Answer(Verdict.SAT, b"\7", variables=3)
    monkeypatch.setattr(circuit, "restore", lambda *_: np.zeros(3, bool))
    for assumptions in ((3, 1, 2), (3,)):  # The transform answers the first, and the solver the second.
        assert answer_of(MEMBERS["circuit-minicdcl"], AND, assumptions).verdict is Verdict.WRONG_ASSIGNMENT


@pytest.mark.parametrize("solver", ["cadical", "glucose", "minisat", "cryptominisat"])
def test_a_solver_after_a_transform_gives_no_core(solver):
    """The assumptions are part of the circuit that it refutes."""
    clauses, member = [*AND, [-4, 1, 2], [-4, -1, -2], [4, -1, 2], [4, 1, -2]], defined(f"circuit > {solver}")
    assert answer_of(member, clauses, (3, 4)).verdict is Verdict.UNSAT
    assert answer_of(member, clauses, (3, 4), core=True) == GAVE_UP
