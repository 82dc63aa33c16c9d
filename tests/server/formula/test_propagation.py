import itertools
from random import Random

from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import simplify
from tests.support.features import normalised, propagated
from tests.support.formulas import clauses_as_sent, dimacs, messy_formula, parse


def test_simplifying_agrees_with_a_plain_reference():
    random, refuted = Random(8), 0
    for _ in range(400):
        formula = parse(dimacs(messy_formula(random)))
        expected = propagated(normalised(clauses_as_sent(formula)))
        simplified = simplify(index_formula(formula))
        assert (simplified is None) == (expected is None)
        refuted += simplified is None
        if simplified:
            literals = [int(formula.sent_numbers[code >> 1]) * (-1) ** int(code & 1) for code in simplified.index.codes]
            assert [literals[a:b] for a, b in itertools.pairwise(simplified.index.clause_starts)] == expected
    assert 50 < refuted < 350
