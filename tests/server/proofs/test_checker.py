"""Proofs from outside, through the reader, the elaboration and the checker."""

from random import Random

import dratify
import numpy as np
import pytest

from benchmarks.checking.mutations import as_text, mutated
from benchmarks.random_tester.lrat import faults_of_lrat, parse_lrat
from satfolio_server.proofs.formats import ProofFormat, WrongProofError
from satfolio_server.proofs.reading import format_of, read_steps
from satfolio_server.proofs.verification import verify
from satfolio_server.tasks.evidence import Evidence
from tests.server.tasks.test_proofs import roughened, run_prove
from tests.support.formulas import dimacs, parse, uniform_formula
from tests.support.solving import MEMBERS, is_satisfiable

SQUARE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]
REFUTABLE = roughened(Random(0), uniform_formula(Random(0), 25, 140))


def fault_of(clauses, proof, format=None, block=1 << 16):
    try:
        verify(parse(dimacs(clauses)), (proof[at : at + block] for at in range(0, len(proof), block)), format)
    except WrongProofError as error:
        return str(error)
    return None


def proof_of(clauses, format, solver="cadical"):
    return run_prove(MEMBERS[solver], clauses, (), Evidence(proof=True, format=format))[1]


@pytest.mark.parametrize("format", ProofFormat)
def test_each_format_is_recognised_and_may_be_cut_anywhere(format):
    proof = proof_of(REFUTABLE, format)
    assert format_of(iter([proof])) is format
    whole, in_parts = (
        [np.concatenate(arrays).tolist() for arrays in zip(*read_steps(blocks, format), strict=True)]
        for blocks in ([proof], (proof[at : at + 3] for at in range(0, len(proof), 3)))
    )
    assert whole == in_parts and fault_of(REFUTABLE, proof, format, block=50) is None
    assert fault_of(REFUTABLE, proof[: len(proof) // 2], format) and fault_of(REFUTABLE[:60], proof, format)


@pytest.mark.parametrize(
    ("proof", "fault"),
    [
        (b"c note\r\n5 1 0 1 2 0\r\n5 d 1 2 0\r\n6 0 5 3 4 0", None),
        (b"2000000000 1 1 0 1 2 0\n7 0 2000000000 3 4 0\nwhat follows is read too", "line 3 is malformed"),
        (b"2000000000 1 1 0 1 2 0\n7 0 2000000000 3 4 0\n", None),
        (b"5 1 0 1 2 0\n", "does not add the empty clause"),
        (b"5 1 0 1 2 0\n6 0 5 3 4", "cut short"),
        (b"4 1 0 1 2 0\n", "in use"),
        (b"5 1 0 1 5 0\n", "names no clause"),
        (b"4 d 2 0\n5 1 0 1 2 0\n", "names no clause"),
        (b"5 0 1 0\n", "not unit"),
        (b"5 1 0 1 0\n", "no conflict"),
        (b"5 0 0\n", "no conflict"),
        (b"5 1 0 0\n", "neither RUP nor RAT"),
        (b"-5 1 0 1 2 0\n", "malformed"),
        (b"5 1 0 1 99999999999 0\n", "malformed"),
        (b"a\x0a\xff\xff\xff\xff\xff\x7f\0\0", "too large"),
        (b"", "does not add"),
    ],
)
def test_each_fault_is_named(proof, fault):
    found = fault_of(SQUARE, proof, ProofFormat.BINARY_LRAT if proof[:1] == b"a" else ProofFormat.LRAT)
    assert fault in found if fault else found is None


@pytest.mark.parametrize(
    ("step", "holds"),
    [
        (b"5 9 0 0", True),
        (b"5 1 0 -3 1 -4 2 0", True),
        (b"5 1 0 -3 1 0", False),
        (b"5 1 0 -3 1 -3 1 0", False),
        (b"5 1 0 -1 2 -3 1 0", False),
        (b"5 1 0 -3 1 -4 0", False),
        (b"5 9 0 0\n6 -9 0 0", False),
        (b"5 9 0 0\n6 -9 0 -5 0", False),
        (b"5 9 0 0\n5 d 5 0\n6 -9 0 0", True),
    ],
)
def test_rat_needs_every_clause_with_the_negated_pivot(step, holds):
    assert (fault_of(SQUARE, step + b"\n20 1 0 1 2 0\n21 0 20 3 4 0\n") is None) is holds


def test_binary_lrat_is_recognised_after_a_long_deletion():
    clauses = [[3, 4]] * 500 + SQUARE
    assert fault_of(clauses, proof_of(clauses, ProofFormat.BINARY_LRAT, "glucose"), block=100) is None


def test_an_empty_file_is_no_proof_even_where_propagation_refutes_the_formula():
    assert fault_of([[1], [-1]], b"") and fault_of([[1], [-1]], b"0\n") is None


def test_damaged_lrat_is_rejected_whenever_the_reference_rejects_it():
    random, rejected = Random(1), 0
    for solver in ("cadical", "glucose"):
        steps = parse_lrat(proof_of(REFUTABLE, ProofFormat.LRAT, solver), is_binary=False)
        for clauses, damaged in (mutated(random, REFUTABLE, steps) for _ in range(500)):
            expected = faults_of_lrat([list(set(clause)) for clause in clauses], damaged)
            rejected += bool(found := fault_of(clauses, as_text(damaged), ProofFormat.LRAT))
            assert found or not expected, expected
    assert 600 < rejected < 1000


def test_no_drat_proof_refutes_a_satisfiable_formula_and_valid_ones_pass():
    """Random lemmas on few variables are often RUP or RAT, and each is kept if dratify accepts it."""
    random, verdicts = Random(2), []
    for _ in range(300):
        clauses, lines = uniform_formula(random, 6, random.randint(15, 40)), []
        formula, is_valid = dratify.parse_dimacs(dimacs(clauses).decode()), random.random() < 0.7
        for lemma in uniform_formula(random, 8, 12, 2) + uniform_formula(random, 8, 12, 1):
            line = " ".join(map(str, [*lemma, "0\n"]))
            if not is_valid or dratify.check_proof(formula, "".join([*lines, line])).failed_step < 0:
                lines.append(line)
        proof = "".join(lines) + "0\n"
        verdicts.append(fault_of(clauses, proof.encode(), ProofFormat.DRAT) is None)
        assert not (verdicts[-1] and is_satisfiable(clauses))
        assert verdicts[-1] or not dratify.check_proof(formula, proof).ok
    assert 30 < sum(verdicts) < 270
