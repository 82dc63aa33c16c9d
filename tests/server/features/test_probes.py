"""The groups that look for structure or search a little, each against a plain reference."""

import itertools
import math
import statistics
from random import Random

import numpy as np
import pytest
from pysat.solvers import Cadical300
from scipy.optimize import linprog

from satfolio_server.catalog.features import GROUPS
from satfolio_server.features import conflicts, dives, walks
from satfolio_server.tasks.results import Verdict
from tests.support.features import measure, measured, normalised, propagated, spread
from tests.support.formulas import brute_force, messy_formula, uniform_formula


class Generator:
    """The kernels' random numbers."""

    state = 1

    def below(self, bound):
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 32) * bound >> 32


def variables_of(clauses):
    return sorted({abs(literal) for clause in clauses for literal in clause})


def near_threshold(count):
    random = Random(9)
    return [uniform_formula(random, 12, random.randint(40, 70)) for _ in range(count)]


def test_there_are_at_least_84_features_with_distinct_names():
    names = [name for group in GROUPS.values() for name in group.features]
    assert len(set(names)) == len(names) >= 84


@pytest.mark.parametrize("group", ["lp", "dpll", "local_search", "cdcl"])
def test_a_probe_that_answers_is_right(group):
    random, verdicts = Random(10), set()
    for clauses in (messy_formula(random) for _ in range(200)):
        if answer := measured(group, clauses).answer:
            assert (answer.verdict is Verdict.SAT) == brute_force(clauses)
            verdicts.add(answer.verdict)
    assert verdicts == {Verdict.SAT, Verdict.UNSAT}


def structured_formula(random):
    clauses = []
    for _ in range(random.randint(1, 4)):
        first, *rest = literals = uniform_formula(random, 9, 1, random.randint(2, 6))[0]
        patterns = (signs for signs in itertools.product((1, -1), repeat=len(literals)) if math.prod(signs) == 1)
        xor = [[sign * literal for sign, literal in zip(signs, literals, strict=True)] for signs in patterns]
        gate = [literals, *([-first, -other] for other in rest)]
        exactly_one = [literals, *([-a, -b] for a, b in itertools.combinations(literals, 2))]
        part = random.choice([xor, gate, exactly_one])
        clauses += part if random.random() < 0.7 else [*part[:-1], part[-2]]  # A near miss, with a duplicate.
    return clauses


def test_structure():
    random = Random(11)
    for clauses in (structured_formula(random) for _ in range(150)):
        present = {frozenset(clause) for clause in clauses}

        def exclusive(a, b, present=present):
            return frozenset((-a, -b)) in present

        def in_xor(clause, present=present):
            flips = (signs for signs in itertools.product((1, -1), repeat=len(clause)) if math.prod(signs) == 1)
            return all(frozenset(np.multiply(signs, clause).tolist()) in present for signs in flips)

        def greedy(literal, clauses=clauses):
            members = [literal]
            for other in (-sum(clause) - literal for clause in clauses if len(clause) == 2 and -literal in clause):
                members += [other] * all(exclusive(other, member) for member in members)
            return len(members)

        long = [(c, [sum(exclusive(a, b) for b in c) for a in c]) for c in clauses if len(c) > 2]
        counts = [
            sum(in_xor(clause) for clause in clauses if len(clause) == 2),
            sum(in_xor(clause) for clause, _ in long),
            sum(0 < excluded.count(len(c) - 1) < len(c) for c, excluded in long),
            sum(excluded.count(len(c) - 1) == len(c) for c, excluded in long),
            sum(sum(excluded) / len(c) / (len(c) - 1) for c, excluded in long),
        ]
        sizes = spread([max(greedy(v), greedy(-v)) for v in variables_of(clauses)])
        assert list(measure("structure", clauses).values()) == pytest.approx([*np.divide(counts, len(clauses)), *sizes])


def test_the_relaxation_reaches_the_simplex_optimum():
    random = Random(12)
    for _ in range(40):
        clauses = uniform_formula(random, 12, 30) + uniform_formula(random, 12, 8, length=2)
        matrix = np.array([[(v in clause) - (-v in clause) for v in range(1, 13)] for clause in clauses])
        negatives = (matrix < 0).sum(1)
        best = linprog(-matrix.sum(0), A_ub=-matrix, b_ub=negatives - 1, bounds=(0, 1))
        values = measure("lp", clauses)
        assert values["lp_objective"] == pytest.approx((negatives.sum() - best.fun) / np.abs(matrix).sum(), abs=1e-3)
        assert values["lp_violation"] < 1e-3


def test_the_relaxations_slack():
    integral, halves = [[1, 2], [1, 3], [2, 3]], [[4, 5], [4, -5], [-4, 5], [-4, -5]]
    values = measure("lp", integral + halves)
    assert (values["lp_integral"], values["lp_slack_mean"], values["lp_slack_max"]) == pytest.approx((0.6, 0.2, 0.5))


def implied_by(clauses, literals):
    true = set(literals)
    while True:
        left = [[k for k in clause if -k not in true] for clause in clauses if true.isdisjoint(clause)]
        if [] in left or not (units := [clause[0] for clause in left if len(clause) == 1]):
            return None if [] in left else true
        true.add(units[0])


def test_dives():
    for clauses in near_threshold(12):
        random, order, rows, true = Generator(), variables_of(clauses), [], None
        while len(rows) < dives.MOST_DIVES and true is None:
            true, sizes = set(), []
            for drawn in range(len(order)):
                other = drawn + random.below(len(order) - drawn)
                order[drawn], order[other] = order[other], order[drawn]
                literal = order[drawn] * (1 - 2 * random.below(2))
                if true.isdisjoint((literal, -literal)):
                    before, true = len(true), implied_by(clauses, true | {literal})
                    sizes.append(before if true is None else len(true))
                    if true is None:
                        break
            rows.append(sizes)
        depths, size = [len(sizes) for sizes in rows], len(order)
        mean = statistics.fmean(depths)
        assert list(measure("dpll", clauses).values()) == pytest.approx(
            [
                0,
                *(statistics.fmean(sizes[:depth][-1] for sizes in rows) / size for depth in dives.DEPTHS),
                *(mean, statistics.pstdev(depths) / mean, mean / size),
                math.log2(statistics.fmean(2 ** (depth + 1) for depth in depths)) / size,
            ]
        )
    assert measure("dpll", [[1], [-1, 2], [3, 4]])["fixed_by_units"] == 0.5


def plain_walk(clauses, random, noise):
    true = {v if random.below(2) else -v for v in variables_of(clauses)}
    false = [number for number, clause in enumerate(clauses) if true.isdisjoint(clause)]
    counts = [len(false)]

    def breaks(literal):
        return sum(true.intersection(clause) == {-literal} for clause in clauses)

    while false and len(counts) <= walks.FLIPS_PER_VARIABLE * len(true):
        clause = clauses[false[random.below(len(false))]]
        at_random = clause[random.below(len(clause))]
        best = min([at_random, *clause], key=breaks)
        chosen = at_random if random.below(2**32) < noise * 2**32 and breaks(best) else best
        true ^= {chosen, -chosen}
        for number in sorted(number for number in false if chosen in clauses[number]):
            false[false.index(number)] = false[-1]
            false.pop()
        false += [n for n, clause in enumerate(clauses) if -chosen in clause and true.isdisjoint(clause)]
        counts.append(len(false))
    return counts


def test_walks():
    for clauses in near_threshold(5):
        assert propagated(normalised(clauses)) == clauses
        random, expected, size = Generator(), [], len(variables_of(clauses))
        for noise in walks.NOISES:
            runs = []
            for counts in (plain_walk(clauses, random, noise) for _ in range(walks.RUNS)):
                best, steps = min(counts), range(len(counts) - walks.STALL)
                found = counts.index(best)
                stall = next((s for s in steps if min(counts[: s + 1]) == min(counts[: s + 1 + walks.STALL])), found)
                gains = counts[0] - best, counts[0] - min(counts[: stall + 1])
                late = statistics.fmean(counts[len(counts) // 2 :]) / len(clauses)
                runs.append(
                    [best, found / size, gains[0] / max(1, found), stall / size, gains[1] / max(1, gains[0]), late]
                )
            best, *others = np.mean(runs, axis=0)
            expected += [best, np.std(runs, axis=0)[0] / (best or 1), best / len(clauses), *others]
        assert list(measure("local_search", clauses).values()) == pytest.approx(expected)


def test_the_cdcl_probe_agrees_with_pysats_own_route():
    clauses = uniform_formula(Random(13), 200, 900)
    with Cadical300() as solver:
        solver.configure(conflicts.OPTIONS)
        solver.append_formula([[v, -v] for v in range(1, 201)] + clauses)
        solver.conf_budget(conflicts.CONFLICTS)
        assert solver.solve_limited() is None
        counts = solver.accum_stats()
    values = measure("cdcl", clauses)
    assert values["cdcl_conflicts"] == counts["conflicts"]
    assert values["decisions_per_conflict"] == counts["decisions"] / counts["conflicts"]
    assert values["propagations_per_conflict"] == counts["propagations"] / counts["conflicts"]
