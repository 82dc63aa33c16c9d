import itertools
from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.evaluation.replay import Replay
from satfolio_models.portfolio import Presolver
from satfolio_models.tables.scenario import RunStatus
from satfolio_models.training import choices
from satfolio_models.training.backups import rank_backups
from satfolio_models.training.choices import choose_presolvers, choose_subset
from satfolio_models.training.satzilla import train
from satfolio_models.training.steps import choose_steps, observe
from satfolio_models.training.validation import Choices, Validation
from tests.support.scenarios import STEPS, synthetic


def validation_of(scenario, predictions):
    return Validation(scenario, observe(scenario, STEPS, 5.0, stop_at_failure=True), predictions)


@pytest.mark.parametrize("resumes", [False, True])
def test_the_vectorised_score_equals_replaying_the_policy(resumes):
    scenario, random = synthetic(120, solvers=5, resumes=resumes, rough=True), np.random.default_rng(1)
    scenario.values[:] = scenario.values[:, ::-1].copy()  # The second step now matters too.
    trained, names = train(scenario), scenario.solver_names
    assert trained.steps == STEPS
    validation = validation_of(scenario, trained.selector.log_seconds(scenario.values))
    for _ in range(25):
        presolvers = tuple(
            (int(s), float(random.choice([0.5, 3, 10]))) for s in random.permutation(5)[: random.integers(3)]
        )
        subset = random.permutation(5) <= random.integers(5)
        portfolio = replace(
            trained,
            presolvers=tuple(Presolver(names[solver], until) for solver, until in presolvers),
            selector=replace(trained.selector, subset=subset),
        )
        replay = Replay(portfolio, scenario)
        replayed = np.array([replay.outcome(row).seconds for row in range(len(scenario))])
        chosen = Choices(
            presolvers, tuple(map(names.index, trained.backups)), frozenset(np.flatnonzero(subset).tolist())
        )
        assert scenario.penalised(validation.times(chosen)) == pytest.approx(scenario.penalised(replayed))


def test_a_solver_that_is_quick_where_the_model_cannot_tell_becomes_a_presolver():
    scenario = synthetic()
    scenario.runtime[::3, 2], scenario.run_status[::3, 2] = 0.15, RunStatus.OK
    validation = validation_of(scenario, np.tile([0.0, 1, 2], (200, 1)))
    assert 2 in dict(choose_presolvers(validation, Choices((), (0, 1, 2), frozenset({0}))).presolvers)


@pytest.mark.parametrize("largest_exhaustive", [12, 2])
def test_the_subset_drops_a_solver_that_only_looks_good(monkeypatch, largest_exhaustive):
    monkeypatch.setattr(choices, "LARGEST_EXHAUSTIVE", largest_exhaustive)
    scenario = synthetic(solvers=5)
    validation, start = validation_of(scenario, scenario.runtime - 1000 * np.eye(5)[3]), Choices((), (0,), frozenset())
    subsets = (frozenset(s) for size in range(1, 6) for s in itertools.combinations(range(5), size))
    best = min(subsets, key=lambda subset: validation.score(replace(start, subset=subset)))
    assert choose_subset(validation, start).subset == best == {0, 1, 2, 4}


def test_the_backup_is_the_best_where_features_fail_given_enough_such_formulas():
    scenario = synthetic()
    overall = rank_backups(scenario, np.zeros(200, bool))
    niche = np.flatnonzero(
        scenario.solved[:, overall[-1]] & ~scenario.solved[:, overall[0]] & ~scenario.solved[:, overall[1]]
    )
    assert rank_backups(scenario, np.isin(np.arange(200), niche))[0] == overall[-1]
    assert rank_backups(scenario, np.isin(np.arange(200), niche[:3])) == overall


def test_a_dear_step_is_left_out():
    scenario = synthetic()
    scenario.step_cost[:, 1] = 4
    assert choose_steps(scenario) == STEPS[:1]


def test_formulas_that_nobody_solved_are_left_out_of_fitting():
    scenario = synthetic()
    scenario.run_status[:40] = RunStatus.TIMEOUT
    before = train(scenario).selector.models.weights
    scenario.values[:40] += 5
    assert np.array_equal(train(scenario).selector.models.weights, before)
