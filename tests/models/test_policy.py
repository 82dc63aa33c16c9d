import itertools
import math
from dataclasses import replace

import pytest

from satfolio_models.basics import SolverFacts
from satfolio_models.constants import Constants
from satfolio_models.plans import Outcomes, unfold
from satfolio_models.policy import next_action
from satfolio_models.state import Compute, SearchState
from tests.support.portfolios import ranked_portfolio

ELIGIBLE = {name: SolverFacts(name, complete=name != "walk") for name in ("walk", "a", "b", "stranger")}
SIZE = [1.0] * 5


def plan(portfolio, timeout, cost=0.1, values=SIZE, **known):
    steps = unfold(portfolio, SearchState(ELIGIBLE, timeout, **known), Outcomes(lambda _: (cost, values)))
    return [
        (p.action.step if isinstance(p.action, Compute) else p.action.name, round(p.seconds, 6))
        for p in itertools.islice(steps, 50)
    ]


def test_a_chosen_presolver_keeps_its_progress_only_where_solvers_resume():
    portfolio = ranked_portfolio(["a", "b"], presolvers=[("a", 1.0)], cutoff=10)
    assert plan(portfolio, 20)[:3] == [("a", 1), ("size", 0.1), ("a", 9)]
    assert plan(portfolio, 20, resumes=False)[:3] == [("a", 1), ("size", 0.1), ("a", 10)]


@pytest.mark.parametrize(("cost", "values", "spent"), [(3.0, SIZE, 1.0), (0.2, None, 0.2)], ids=["timeout", "crash"])
def test_the_backup_follows_failed_features(cost, values, spent):
    portfolio = ranked_portfolio(["a", "b"], backups=["b", "a"], groups=["size", "horn"], feature_seconds=1.0)
    assert plan(portfolio, 10, cost, values) == [("size", spent), ("b", 10 - spent)]


@pytest.mark.parametrize("timeout", [0.5, 10, math.inf])
def test_an_incomplete_solver_never_gets_all_the_time(timeout):
    steps = plan(ranked_portfolio(["walk", "a"], backups=["a"]), timeout)
    assert 0 < sum(seconds for name, seconds in steps if name == "walk") <= min(timeout, 10) / 2


def test_a_short_timeout_is_mostly_left_for_the_chosen_solver():
    steps = plan(ranked_portfolio(["a", "b"], presolvers=[("b", 5.0)]), 1.0, cost=0.01)
    assert steps == [("b", 0.1), ("size", 0.01), ("a", 0.89)]


def test_far_past_the_cutoff_the_backup_gets_most_of_the_time():
    steps = plan(ranked_portfolio(["a", "b"]), 10_000)
    assert sum(seconds for _, seconds in steps) == pytest.approx(10_000)
    assert 9_000 < sum(seconds for name, seconds in steps if name == "a") < 9_900


@pytest.mark.parametrize("grace", [0.1, 1])
def test_the_selectors_favourite_leaves_the_backup_its_share(grace):
    portfolio = replace(ranked_portfolio(["b", "a"], backups=["a", "b"]), constants=Constants(backup_grace=grace))
    elapsed = for_backup = 0
    for name, seconds in plan(portfolio, 1000):
        elapsed, for_backup = elapsed + seconds, for_backup + seconds * (name == "a")
        assert 0.26 * (elapsed - 12 * grace) < for_backup < 0.46 * elapsed
    assert elapsed == pytest.approx(1000)


def test_a_solver_that_the_bundle_does_not_know_is_the_last_resort():
    portfolio = ranked_portfolio(["a", "b"])
    assert plan(portfolio, 100, failed={"a", "b"})[-1] == ("stranger", 99.9)
    assert plan(portfolio, math.inf, failed={"a", "b", "stranger"})[-1] == ("walk", 5)


def test_a_named_solver_runs_alone():
    portfolio = ranked_portfolio(["a"], presolvers=[("b", 1.0)])
    assert plan(portfolio, 7, only="walk") == [("walk", 7)]
    assert next_action(portfolio, SearchState(ELIGIBLE, 7, only="walk", failed={"walk"})) is None


def test_a_presolvers_slice_grows_with_its_measured_load_time():
    portfolio = replace(ranked_portfolio(["a", "b"], presolvers=[("b", 0.05, 3)]), load_rates=(0.0, 1e-6))
    assert plan(portfolio, 100, words=10_000)[0] == ("b", 0.08)
    assert plan(portfolio, 100, words=1_000_000)[0] == ("b", 3.05)
    assert plan(portfolio, 5, words=1_000_000)[0][0] == "size", "its slice would end while it was loading"


def test_features_get_more_time_on_a_larger_formula():
    portfolio = replace(ranked_portfolio(["a", "b"], feature_seconds=1.0), load_rates=(1e-6, 0.0))
    assert [plan(portfolio, 100, cost=9, words=words)[0] for words in (0, 10**6)] == [("size", 1), ("size", 6)]


def test_another_core_gets_the_next_best_solver():
    state = SearchState({name: ELIGIBLE[name] for name in "ab"}, 100, running={"a"})
    assert next_action(ranked_portfolio(["a", "b"], groups=()), state).name == "b"
