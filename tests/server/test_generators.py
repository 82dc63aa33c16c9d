from random import Random

import pytest

from satfolio_server.tasks.results import Verdict
from satfolio_server.training.generators import FAMILIES
from tests.support.formulas import clauses_as_sent, parse
from tests.support.processes import satfolio
from tests.support.solving import kissat_says


def test_loose_formulas_are_satisfiable():
    assert {kissat_says(FAMILIES["rand3sat-loose"].make(Random(seed), 2000)) for seed in range(10)} == {Verdict.SAT}


@pytest.mark.parametrize("name", sorted(FAMILIES.keys() - {"rand3sat-loose"}))
def test_both_answers_are_common(name):
    family = FAMILIES[name]
    verdicts = [kissat_says(family.make(Random(seed), family.size)) for seed in range(30)]
    assert min(verdicts.count(Verdict.SAT), verdicts.count(Verdict.UNSAT)) >= 4


@pytest.mark.parametrize("name", FAMILIES)
def test_the_smallest_size_works(name):
    assert all([] not in FAMILIES[name].make(Random(seed), FAMILIES[name].smallest) for seed in range(30))


def test_generate_is_repeatable_and_seeds_do_not_overwrite_each_other(tmp_path):
    for seed in (0, 0, 1):
        assert (
            satfolio(
                "generate", "rand3sat-fix", "--count", 2, "--size", 50, "--seed", seed, "--out", tmp_path
            ).returncode
            == 0
        )
    texts = [path.read_bytes() for path in tmp_path.iterdir()]
    assert len(set(texts)) == len(texts) == 4 and len(clauses_as_sent(parse(texts[0]))) == 213
