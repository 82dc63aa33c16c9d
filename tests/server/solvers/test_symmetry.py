from collections import Counter
from random import Random

import numpy as np
import pytest

from satfolio_server.formula.index import index_formula
from satfolio_server.tasks.results import Verdict
from satfolio_server.transforms.symmetry.group import find_group
from satfolio_server.transforms.symmetry.verification import is_symmetry, new_table
from tests.server.solvers import crafted
from tests.support.formulas import dimacs, hard_formula, messy_formula, parse
from tests.support.solving import MEMBERS, kissat_says, verdict_of

SYMMETRY = MEMBERS["symmetry"]

BEYOND_CDCL = {
    "pigeonhole": lambda: crafted.pigeonhole(21, 20),
    "relativised": lambda: crafted.relativised_pigeonhole(9, 24, 8),
    "clique-colouring": lambda: crafted.clique_colouring(16, 10, 9),
}


def closed_formula(random):
    """Random clauses with their images under random signed permutations. Few solutions survive."""
    variables = range(1, random.randint(4, 10))
    permutations = []
    for _ in range(random.randint(1, 2)):
        moved = random.sample(variables, random.randint(2, len(variables)))
        images = {old: new * random.choice((1, 1, -1)) for old, new in zip(moved, sorted(moved), strict=True)}
        permutations.append(images | {-old: -new for old, new in images.items()})
    pending = [
        frozenset(variable * random.choice((-1, 1)) for variable in random.sample(variables, random.randint(2, 3)))
        for _ in range(random.randint(1, len(variables)))
    ]
    clauses = set()
    while pending:
        if (clause := pending.pop()) not in clauses:
            clauses.add(clause)
            pending += [frozenset(images.get(literal, literal) for literal in clause) for images in permutations]
    return sorted(map(sorted, clauses))


@pytest.mark.parametrize("kind", BEYOND_CDCL)
def test_refutes_in_disguise(kind):
    assert verdict_of(SYMMETRY, crafted.disguised(Random(1), BEYOND_CDCL[kind]())) is Verdict.UNSAT


@pytest.mark.parametrize("generate", [crafted.near_miss, closed_formula, messy_formula])
def test_agrees_with_kissat(generate):
    verdicts = Counter()
    for seed in range(700):
        clauses = generate(Random(seed))
        verdict = verdict_of(SYMMETRY, clauses)
        assert verdict in (kissat_says(clauses), Verdict.GAVE_UP), seed
        verdicts[verdict] += 1
    assert min(verdicts[Verdict.SAT], verdicts[Verdict.UNSAT]) > 30


def test_gives_up_without_symmetry():
    assert verdict_of(SYMMETRY, hard_formula()) is Verdict.GAVE_UP


def test_finds_the_whole_group_of_a_pigeonhole_formula():
    group = find_group(index_formula(parse(dimacs(crafted.disguised(Random(0), crafted.pigeonhole(6, 5))))))
    assert np.prod([len(orbit) + 1 for orbit in group.orbits]) == 720 * 120


def test_verification_agrees_with_a_plain_reference():
    accepted = 0
    for seed in range(500):
        random = Random(seed)
        index = index_formula(parse(dimacs(closed_formula(random))))
        clauses = {frozenset(codes.tolist()) for codes in np.split(index.codes, index.clause_starts[1:-1])}
        images = np.arange(len(index.occurrence_starts) - 1)
        first, second = random.sample(range(len(images)), 2)
        images[[first, first ^ 1, second, second ^ 1]] = second, second ^ 1, first, first ^ 1
        expected = {frozenset(images[list(clause)].tolist()) for clause in clauses} == clauses
        assert is_symmetry(index, new_table(index), images) == expected, seed
        accepted += expected
    assert 20 < accepted < 480


@pytest.mark.parametrize("images", [[0, 1, 0, 1], [2, 1, 0, 3]])
def test_a_symmetry_must_permute_and_respect_negation(images):
    index = index_formula(parse(dimacs([[1, 2]])))
    assert not is_symmetry(index, new_table(index), np.array(images))
