import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.bundle import read_bundle
from satfolio_models.plans import Outcomes, unfold
from satfolio_models.selectors.similarity import to_ranks
from satfolio_models.state import Role, Run, SearchState
from satfolio_models.tables.scenario import RunStatus
from satfolio_models.training.bundling import save_bundle
from satfolio_models.training.neighbours import train
from satfolio_models.training.similarity import fit_similarity, grow_forest
from tests.support.scenarios import STEPS, synthetic


def runs_planned(portfolio, values, timeout=100.0, **known):
    state = SearchState({solver.name: solver for solver in portfolio.solvers}, timeout, **known)
    by_step = {"cheap": values[:3], "dear": values[3:]}
    return [
        p for p in unfold(portfolio, state, Outcomes(lambda step: (0.0, by_step[step]))) if isinstance(p.action, Run)
    ]


def seconds_by_solver(*arguments, **options):
    seconds = Counter()
    for planned in runs_planned(*arguments, **options):
        seconds[planned.action.name] += planned.seconds
    return seconds


def with_times(*columns, resumes=True):
    """Features say nothing here. Each column is one solver's times, repeated down the rows."""
    scenario = synthetic(120, solvers=len(columns), resumes=resumes)
    times = np.column_stack([np.resize(np.array(column, float), 120) for column in columns])
    scenario.runtime[:] = np.minimum(times, 100)
    scenario.run_status[:] = np.where(times < 100, RunStatus.OK, RunStatus.TIMEOUT)
    scenario.values[:] = 0
    return scenario


def test_plain_arrays_give_scikit_learns_own_output():
    random = np.random.default_rng(0)
    values, new = np.where(random.random((2, 300, 8)) < 0.1, np.nan, random.normal(size=(2, 300, 8)).round(1))
    targets = np.nan_to_num(values[:, :3]) + random.normal(size=(300, 3))
    similarity = fit_similarity(values, targets, seed=0)
    forest = grow_forest(similarity.ranks, targets, seed=0)
    ranks = to_ranks(similarity.quantiles, new)
    leaves = np.array([similarity.leaves_of(row) for row in ranks])
    assert np.array_equal(leaves - similarity.roots, forest.apply(ranks))
    assert np.array([similarity.shared_leaves(row) for row in ranks]) @ targets == pytest.approx(forest.predict(ranks))


def test_a_bundle_decides_as_the_trained_portfolio_did(tmp_path):
    scenario = synthetic(rough=True, resumes=True)
    save_bundle(trained := train(scenario), scenario, tmp_path / "bundle")
    loaded = read_bundle(tmp_path / "bundle").portfolio
    assert all(runs_planned(loaded, values) == runs_planned(trained, values) for values in scenario.values[:20])


@pytest.mark.parametrize("resumes", [True, False])
def test_time_is_shared_where_features_cannot_tell_who_wins(resumes):
    portfolio = train(with_times([20, math.inf], [math.inf, 20], [math.inf], resumes=resumes))
    seconds = seconds_by_solver(portfolio, np.zeros(4), resumes=resumes)
    assert min(seconds["s00"], seconds["s01"]) > 35 and seconds["s02"] < 3


def test_the_plan_fits_the_requests_own_deadline():
    portfolio = train(with_times([30], [1, math.inf]))
    assert seconds_by_solver(portfolio, np.zeros(4), timeout=100).most_common(1)[0][0] == "s00"
    assert seconds_by_solver(portfolio, np.zeros(4), timeout=3).most_common(1)[0][0] == "s01"


def test_a_quick_chance_comes_before_a_slow_certainty():
    first = runs_planned(train(with_times([30], [0.1, math.inf])), np.zeros(4))[0]
    assert first.action.name == "s01" and first.seconds < 1


def test_a_failure_says_which_neighbours_the_formula_is_like():
    scenario = with_times([0.1, 0.1, math.inf], [50, 50, math.inf], [math.inf, math.inf, 50])
    seconds = seconds_by_solver(train(scenario), np.zeros(4))
    assert seconds["s02"] > 80


def test_a_formula_that_outlasts_its_neighbours_keeps_the_solver_that_suits_them():
    """s00 is the single best solver, but s01 is five times as fast on the formulas with feature 1."""
    scenario = with_times([5, 0.5, 5, 1], [math.inf, 0.1, math.inf, 0.2])
    scenario.values[1::2] = 1
    portfolio = train(scenario)
    seconds = seconds_by_solver(portfolio, np.ones(4), timeout=10)
    assert portfolio.backups[0] == "s00" and seconds["s01"] > seconds["s00"]


def test_an_incomplete_solver_never_gets_all_the_time():
    scenario = with_times([math.inf] * 9 + [90], [40])
    portfolio = train(replace(scenario, solvers=(scenario.solvers[0], replace(scenario.solvers[1], complete=False))))
    assert 50 < seconds_by_solver(portfolio, np.zeros(4))["s01"] <= 80.001


def test_a_run_stopped_early_is_not_taken_for_a_failure_at_the_cutoff():
    scenario = with_times([0.5, 2, 8, math.inf], [math.inf])
    at_cutoff = train(scenario).selector.forecast(np.zeros(3), 100).chances[0]
    scenario.runtime[~scenario.solved] = 10
    assert train(scenario).selector.forecast(np.zeros(3), 100).chances[0] > at_cutoff + 0.05


def test_a_formula_unlike_any_in_training_leans_on_the_single_best_solver():
    scenario = synthetic(resumes=True)
    scenario.step_cost[:] = 0
    portfolio = train(scenario)
    assert portfolio.selector._weigh(scenario.values[0])[1] == 0
    assert portfolio.selector._weigh(np.full(4, np.nan))[1] > 0.25
    assert seconds_by_solver(portfolio, np.full(4, np.nan)).most_common(1)[0][0] == portfolio.backups[0]


def test_a_step_that_costs_more_than_it_tells_is_dropped():
    scenario = synthetic()
    scenario.step_cost[:] = [0.9, 0.9]
    assert train(scenario).steps == STEPS[:1]


def test_past_the_cutoff_a_clear_favourite_keeps_most_of_the_time():
    portfolio = replace(train(with_times([math.inf], [60])), backups=("s00", "s01"))
    late = [p for p in runs_planned(portfolio, np.zeros(4), timeout=6400) if p.action.role is Role.BACKUP]
    assert 3200 < sum(p.seconds for p in late if p.action.name == "s01") < 4800


def test_features_that_always_fail_leave_a_fixed_schedule():
    scenario = with_times([20, math.inf], [math.inf, 20])
    scenario.values[:], scenario.step_cost[:] = np.nan, 50
    assert min(seconds_by_solver(train(scenario), np.full(4, np.nan)).values()) > 35


def test_past_the_cutoff_a_solver_that_was_only_stopped_early_is_no_favourite():
    scenario = with_times([50] + [math.inf] * 9, [math.inf])
    scenario.runtime[:, 1] = 1
    seconds = seconds_by_solver(train(scenario), np.zeros(4), timeout=6400)
    assert seconds["s00"] > 10 * seconds["s01"]
