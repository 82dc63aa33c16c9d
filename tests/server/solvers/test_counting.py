from collections import Counter
from itertools import combinations, product
from random import Random

import numpy as np
import pytest

from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from satfolio_server.solvers import counting
from satfolio_server.solvers.counting.constraints import MOST_WEIGHT, AtLeast, refutes
from satfolio_server.tasks.results import Verdict
from tests.server.solvers import crafted
from tests.support.formulas import hard_formula, messy_formula, parse
from tests.support.solving import MEMBERS, kissat_says, verdict_of

COUNTING = MEMBERS["counting"]

BEYOND_CDCL = {
    "pigeonhole": lambda random: crafted.pigeonhole(31, 30),
    "sequential": lambda random: crafted.pigeonhole(21, 20, crafted.sequential),
    "bitwise": lambda random: crafted.pigeonhole(21, 20, crafted.bitwise),
    "sparse": lambda random: crafted.placement([random.sample(range(60), random.randint(2, 6)) for _ in range(61)]),
    "chessboard": lambda random: crafted.dominoes(20, [(0, 0), (19, 19)]),
    "majorities": lambda random: crafted.two_majorities(random, 40),
    "clique": lambda random: crafted.colouring(
        120, [*crafted.random_graph(random, 120, 0.15), *combinations(range(16), 2)], 15
    ),
}


@pytest.mark.parametrize("kind", BEYOND_CDCL)
def test_refutes_in_disguise(kind):
    random = Random(1)
    assert verdict_of(COUNTING, crafted.disguised(random, BEYOND_CDCL[kind](random))) is Verdict.UNSAT


@pytest.mark.parametrize("generate", [crafted.near_miss, messy_formula])
def test_refutes_only_what_kissat_refutes(generate):
    outcomes = Counter()
    for seed in range(1000):
        clauses = generate(Random(seed))
        verdict, truth = verdict_of(COUNTING, clauses), kissat_says(clauses)
        assert verdict in (truth, Verdict.GAVE_UP), seed
        outcomes[verdict, truth] += 1
    assert outcomes[Verdict.UNSAT, Verdict.UNSAT] > 100
    assert outcomes[Verdict.GAVE_UP, Verdict.SAT] > 100


def test_gives_up_on_a_random_formula():
    assert verdict_of(COUNTING, hard_formula()) is Verdict.GAVE_UP


def test_the_check_accepts_no_weights_for_satisfiable_constraints():
    # Exactly one of two variables is true.
    constraints = AtLeast(np.array([0, 2, 1, 3]), np.array([2, 2]), np.array([1, 1]))
    for weights in product((-MOST_WEIGHT, -1, 0, 1, 2, MOST_WEIGHT, 2**62), repeat=2):
        assert not refutes(constraints, np.array(weights))
    assert refutes(constraints._replace(bounds=np.array([2, 1])), np.array([1, 1]))


def test_the_warm_up_is_refuted_by_counting():
    (text,) = counting.WARM_UP
    assert simplify(index_formula(parse(text))) is not None
    assert counting.load(parse(text), {}, None)() is counting.NoValues.UNSATISFIABLE
