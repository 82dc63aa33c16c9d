from random import Random

import numpy as np
import pytest

from satfolio_server.formula.index import index_formula
from satfolio_server.solvers import ddfw, paws, probsat
from satfolio_server.solvers.walk import new_walk, restart
from satfolio_server.solvers.weighted_walk import new_weighting
from satfolio_server.tasks.results import Verdict
from tests.support.formulas import dimacs, hard_formula, messy_formula, parse, uniform_formula
from tests.support.solving import MEMBERS, defined, kissat_says, verdict_of

EACH_SEARCH = pytest.mark.parametrize("module", ["probsat", "ddfw", "paws", "planted"])


def bounded(module, flips):
    return defined(f"{module}(flips={flips})")


@pytest.fixture(scope="module")
def judged():
    random = Random(1)
    formulas = [messy_formula(random) for _ in range(1200)]
    formulas += [
        uniform_formula(random, variables, clauses, length)
        for variables, clauses, length in [(12, 18, 2), (25, 113, 3), (9, 330, 6)] * 100
    ]
    return [(clauses, kissat_says(clauses)) for clauses in formulas]


@EACH_SEARCH
def test_solves_what_kissat_finds_satisfiable_and_nothing_else(module, judged):
    assert 400 < sum(verdict is Verdict.SAT for _, verdict in judged) < 1100
    for clauses, verdict in judged:
        if verdict is Verdict.SAT:
            assert verdict_of(bounded(module, 10**6), clauses) is Verdict.SAT, clauses
        else:
            assert verdict_of(bounded(module, 300), clauses) in (Verdict.UNSAT, Verdict.GAVE_UP), clauses


@EACH_SEARCH
def test_units_are_propagated_first(module):
    chain = [[1], *([-v, v + 1] for v in range(1, 500))]
    assert verdict_of(bounded(module, 1), chain) is Verdict.SAT
    assert verdict_of(bounded(module, 1), [*chain, [-1, -500]]) is Verdict.UNSAT


@EACH_SEARCH
def test_gives_up_after_its_flips(module):
    assert verdict_of(bounded(module, 250_000), hard_formula()) is Verdict.GAVE_UP


@EACH_SEARCH
def test_copes_with_a_very_long_clause_and_a_very_frequent_variable(module):
    others = range(3, 5000)
    clauses = [list(others), *([1, 2, -v] for v in others), *([1, -2, v] for v in others)]
    assert verdict_of(bounded(module, 10**6), clauses) is Verdict.SAT


def planted_formula(random, variables, clauses, chances):
    """Keeps a clause with the chance given for its number of true literals."""
    hidden = {variable * random.choice((-1, 1)) for variable in range(1, variables + 1)}
    kept = []
    while len(kept) < clauses:
        [clause] = uniform_formula(random, variables, 1)
        if random.random() < chances[len(hidden.intersection(clause))]:
            kept.append(clause)
    return kept


@pytest.mark.parametrize(
    ("clauses", "chances"), [(2200, (0, 0.82, 0.06, 1)), (2600, (0, 1, 0.52, 0.13))], ids=["parity-like", "deceptive"]
)
def test_inference_finds_a_hidden_assignment_that_probsat_misses(clauses, chances):
    formula = planted_formula(Random(2), 500, clauses, chances)
    assert verdict_of(bounded("planted", 2 * 10**6), formula) is Verdict.SAT
    assert verdict_of(bounded("probsat", 2 * 10**6), formula) is Verdict.GAVE_UP


def started_walks():
    """On formulas that are mostly too dense to satisfy. Short and long clauses are flipped by different code."""
    random = Random(4)
    for seed, counts in enumerate([{2: 30, 3: 130, 6: 100}, {3: 40, 7: 1200}] * 6):
        clauses = [clause for length, count in counts.items() for clause in uniform_formula(random, 20, count, length)]
        index = index_formula(parse(dimacs(clauses)))
        walk = new_walk(index, seed)
        yield index, walk, restart(index, walk)


def recounted(index, walk, weights):
    """The false clauses, and the weight that each variable's flip would repair and break."""
    false, repairs, breaks = [], [0] * len(walk.values), [0] * len(walk.values)
    for clause, codes in enumerate(np.split(index.codes, index.clause_starts[1:-1])):
        true = [code // 2 for code in codes.tolist() if walk.values[code // 2] != code % 2]
        if len(true) == 1:
            breaks[true[0]] += weights[clause]
        elif not true:
            false.append(clause)
            for code in codes:
                repairs[code // 2] += weights[clause]
    return false, np.array(repairs), np.array(breaks)


def check_weighting(index, walk, weighting, false_count):
    false, repairs, breaks = recounted(index, walk, weighting.weights)
    assert sorted(walk.false_clauses[:false_count]) == false
    assert weighting.gains.tolist() == (repairs - breaks).tolist()
    assert sorted(weighting.candidates[: weighting.candidate_count[0]]) == list(np.flatnonzero(weighting.is_candidate))
    assert weighting.is_candidate[weighting.gains > 0].all()


def test_probsat_keeps_breaks_equal_to_a_recount():
    for index, walk, false_count in started_walks():
        for flips in (0, 1, 10, 1000):
            false_count = probsat.walk_on(index, walk, probsat.odds_by_breaks(index), false_count, flips)
            false, _, breaks = recounted(index, walk, [1] * len(walk.support))
            assert sorted(walk.false_clauses[:false_count]) == false
            assert walk.breaks.tolist() == breaks.tolist()


def test_ddfw_keeps_gains_equal_to_a_recount_and_the_total_weight_fixed():
    for index, walk, false_count in started_walks():
        weighting = new_weighting(index, walk, ddfw.FIRST_WEIGHT, 0.15)
        for steps in (0, 1, 10, 1000):
            false_count = ddfw.walk_on(index, walk, weighting, ddfw.Transfers(175, 0.075, 0.1), false_count, steps)
            check_weighting(index, walk, weighting, false_count)
            assert weighting.weights.mean() == ddfw.FIRST_WEIGHT
            assert weighting.weights.min() >= 0


def test_paws_keeps_gains_equal_to_a_recount_and_knows_its_raised_clauses():
    for index, walk, false_count in started_walks():
        weighting, raised = new_weighting(index, walk, 1, 0.15), paws.new_raised(walk)
        for steps in (0, 1, 10, 1000):
            false_count = paws.walk_on(index, walk, weighting, raised, 5, false_count, steps)
            check_weighting(index, walk, weighting, false_count)
            assert sorted(raised.clauses[: raised.size[0]]) == list(np.flatnonzero(weighting.weights != 1))


def test_descent_solves_loose_formulas_and_gives_up_on_others_by_itself(judged):
    descent, loose = MEMBERS["descent"], uniform_formula(Random(0), 20_000, 50_000)
    assert verdict_of(descent, loose) is Verdict.SAT
    assert verdict_of(descent, hard_formula()) is Verdict.GAVE_UP
    assert verdict_of(descent, loose + hard_formula()) is Verdict.GAVE_UP
    assert all(verdict_of(descent, clauses) in (verdict, Verdict.GAVE_UP) for clauses, verdict in judged)
