import itertools
from random import Random

import numpy as np
import pytest

from satfolio_server.formula.index import index_formula
from satfolio_server.jit import blocks
from satfolio_server.jit.kernels import kernel
from satfolio_server.solvers import lookahead
from satfolio_server.solvers.lookahead import dense, sliced
from satfolio_server.tasks.results import Verdict
from tests.support.formulas import dimacs, messy_formula, parse, uniform_formula
from tests.support.solving import MEMBERS, kissat_says, verdict_of

LOOKAHEAD = MEMBERS["lookahead"]
THRESHOLDS = {2: 1.2, 3: 4.3, 4: 10, 5: 21, 6: 43, 7: 88, 8: 176}


def at_threshold(random, variables, length):
    return uniform_formula(random, variables, int(THRESHOLDS[length] * variables), length)


def disguised(random, clauses):
    variables = sorted({abs(literal) for clause in clauses for literal in clause})
    names = {old: new * random.choice((-1, 1)) for old, new in zip(variables, shuffled(random, variables), strict=True)}
    renamed = [[names[literal] if literal > 0 else -names[-literal] for literal in clause] for clause in clauses]
    return shuffled(random, [shuffled(random, clause) for clause in renamed])


def shuffled(random, items):
    return random.sample(items, len(items))


def is_dense(text):
    return dense.suits(index_formula(parse(text, relaxed=True)))


def assert_agrees_with_kissat(formulas):
    verdicts = set()
    for clauses in formulas:
        verdicts.add(expected := kissat_says(clauses))
        assert verdict_of(LOOKAHEAD, clauses) is expected, clauses
    assert verdicts == {Verdict.SAT, Verdict.UNSAT}


def test_messy_formulas():
    random = Random(1)
    assert_agrees_with_kissat(messy_formula(random, 14) for _ in range(2000))


@pytest.mark.parametrize(
    ("length", "fewest", "most", "count"),
    [
        (2, 5, 600, 100),
        (3, 5, 70, 500),
        (3, 130, 170, 15),
        (4, 5, 45, 150),
        (5, 6, 34, 60),
        (6, 7, 22, 30),
        (7, 8, 18, 20),
        (8, 9, 12, 15),
    ],
)
def test_uniform_formulas_at_the_threshold(length, fewest, most, count):
    random = Random(length)
    assert_agrees_with_kissat(at_threshold(random, random.randint(fewest, most), length) for _ in range(count))


@pytest.mark.parametrize("lengths", [(2, 3, 3, 3, 3, 4, 9), (2, 3, 4, 4, 4, 5, 5), (2, 3, 4, 4, 5, 6, 7)])
def test_mixed_lengths_with_units(lengths):
    random = Random(2)

    def mixed():
        variables = random.randint(9, 70)
        sizes = [1] * random.randint(0, 2) + random.choices(lengths, k=int(variables * random.uniform(3, 6)))
        return [uniform_formula(random, variables, 1, size)[0] for size in sizes]

    assert_agrees_with_kissat(mixed() for _ in range(200))


@pytest.mark.parametrize(("length", "variables"), [(3, 150), (4, 50), (5, 36), (7, 22)])
def test_a_last_remaining_solution_is_found(length, variables):
    """Clauses are added until none is left, so that losing any part of the tree shows."""
    random = Random(3)
    clauses = uniform_formula(random, variables, int(2 * THRESHOLDS[length] * variables), length)
    fewest, most = 1, len(clauses)
    while most - fewest > 1:
        middle = (fewest + most) // 2
        fewest, most = (middle, most) if verdict_of(LOOKAHEAD, clauses[:middle]) is Verdict.SAT else (fewest, middle)
    assert kissat_says(clauses[:most]) is Verdict.UNSAT
    for _ in range(5):
        assert verdict_of(LOOKAHEAD, disguised(random, clauses[:fewest])) is Verdict.SAT
        assert verdict_of(LOOKAHEAD, disguised(random, clauses[:most])) is Verdict.UNSAT


@pytest.mark.parametrize("length", range(1, 10))
def test_all_clauses_over_some_variables(length):
    random = Random(length)
    clauses = disguised(random, list(itertools.product(*((v, -v) for v in range(1, length + 1)))))
    assert verdict_of(LOOKAHEAD, clauses) is Verdict.UNSAT
    assert verdict_of(LOOKAHEAD, clauses[1:]) is Verdict.SAT


@pytest.mark.parametrize("variables", [31, 32, 33, 64, 128, 199, 200, 201])
def test_deep_trees_at_the_edges_of_words(variables):
    assert verdict_of(LOOKAHEAD, uniform_formula(Random(4), variables, 6 * variables, 5)) is Verdict.SAT


def test_implications_longer_than_a_look_ahead():
    cycle = [[-v, v + 1] for v in range(1, 500)] + [[-500, -1], [1, 501], [-1000, 1]]
    cycle += [[-v, v + 1] for v in range(501, 1000)]
    assert verdict_of(LOOKAHEAD, disguised(Random(5), cycle)) is Verdict.UNSAT
    assert verdict_of(LOOKAHEAD, disguised(Random(5), cycle[1:])) is Verdict.SAT


def test_the_warm_up_reaches_both_searches():
    assert {is_dense(text) for text in lookahead.WARM_UP} == {False, True}
    assert is_dense(dimacs(at_threshold(Random(6), 60, 7)))


@kernel
def _count_twice_and_square(masks, rows, count, square):
    for _ in range(2):
        sliced.shift_in_count(count, masks, rows, len(rows))
    sliced.multiply(count, count, square)


def lanes_of(rows):
    return np.unpackbits(rows.view(np.uint8), axis=1, bitorder="little").astype(np.int64)


def test_sliced_arithmetic_agrees_with_numpy():
    masks = np.random.default_rng(7).integers(0, 2**64, (96, blocks.WORDS), np.uint64)
    count, square = blocks.new_blocks(sliced.DIGITS), blocks.new_blocks(2 * sliced.DIGITS)
    _count_twice_and_square(masks, np.arange(len(masks)), count, square)
    assert np.array_equal(2 ** np.arange(len(square)) @ lanes_of(square), (5 * lanes_of(masks).sum(axis=0)) ** 2)
