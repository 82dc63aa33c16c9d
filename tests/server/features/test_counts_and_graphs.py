import itertools
import math
from fractions import Fraction
from random import Random

import pytest

from benchmarks.random_tester.odd_circuits import odd_circuit_formula
from satfolio_server.catalog.features import GROUPS
from tests.support.features import measure, measured, normalised, spread
from tests.support.formulas import XOR_GATE, messy_formula, uniform_formula


def fraction_spread(fractions):
    return spread([math.floor(100 * fraction) for fraction in fractions], unit=0.01)


def share(flags):
    return sum(flags) / max(1, len(flags))


def positives(literals):
    return sum(literal > 0 for literal in literals)


def reference(clauses):
    literals = [literal for clause in clauses for literal in clause]
    variables = sorted({abs(literal) for literal in literals})
    uses = [[literal for literal in literals if abs(literal) == variable] for variable in variables]
    horn = [abs(literal) for clause in clauses if positives(clause) <= 1 for literal in clause]
    sets = normalised(clauses)
    together = [{abs(k) for c in sets if {v, -v} & set(c) for k in c} - {v} for v in variables]

    def bias(group):
        return Fraction(abs(2 * positives(group) - len(group)), max(1, len(group)))

    def clash(first, second):
        return any(-literal in sets[second] for literal in sets[first])

    neighbours = [[b for b in range(len(sets)) if clash(a, b)] for a in range(len(sets))]
    pairs = [[clash(a, b) for a, b in itertools.combinations(around, 2)] for around in neighbours]
    clustering = fraction_spread([Fraction(sum(edges), max(1, len(edges))) for edges in pairs])
    sizes = len(variables), len(clauses)
    return {
        "size": [*sizes, len(literals), sizes[1] / max(1, sizes[0]), sizes[0] / max(1, sizes[1])],
        "variable_clause_graph": spread([len(use) for use in uses]) + spread([len(clause) for clause in clauses]),
        "balance": [
            *fraction_spread(map(bias, clauses)),
            *fraction_spread(map(bias, uses)),
            share([literal > 0 for literal in literals]),
            *(share([len(clause) == length for clause in clauses]) for length in (1, 2, 3)),
        ],
        "horn": [
            share([positives(clause) <= 1 for clause in clauses]),
            share([len(clause) - positives(clause) <= 1 for clause in clauses]),
            *spread([horn.count(variable) for variable in variables]),
        ],
        "variable_graph": spread([len(others) for others in together]),
        "clause_graph": spread([len(around) for around in neighbours]) + clustering,
    }


def test_groups_agree_with_a_plain_reference():
    random = Random(4)
    for clauses in [[], [[]], *(messy_formula(random)[:16] for _ in range(150))]:
        for group, expected in reference(clauses).items():
            assert list(measure(group, clauses).values()) == pytest.approx(expected), (group, clauses)


@pytest.mark.parametrize("group", GROUPS)
def test_values_are_finite_and_repeatable(group):
    formulas = [[], [[]], [[1]], [[1, -1]], uniform_formula(Random(5), 3000, 12_500)]
    if GROUPS[group].form:
        circuits = (odd_circuit_formula(Random(seed)) for seed in range(40))
        formulas = [XOR_GATE, *(clauses for clauses in circuits if measured(group, clauses))]
    for clauses in formulas:
        values = measure(group, clauses)
        assert values == measure(group, clauses)
        assert all(map(math.isfinite, values.values()))


def test_sampled_degrees_are_close_to_the_exact_ones():
    clauses = uniform_formula(Random(6), 10_000, 40_000)
    assert measure("variable_graph", clauses)["variable_degree_mean"] == pytest.approx(24, rel=0.03)
    assert measure("clause_graph", clauses)["clause_degree_mean"] == pytest.approx(18, rel=0.03)
