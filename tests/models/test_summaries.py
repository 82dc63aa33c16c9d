"""Folds by group, and the figures and advice of a cross-validation."""

from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.errors import DataError, DataWarning
from satfolio_models.evaluation.cross_validation import cross_validate
from satfolio_models.evaluation.wording import verdict
from satfolio_models.tables.loading import with_folds_by_group
from satfolio_models.tables.scenario import RunStatus
from tests.support.scenarios import synthetic


def evaluated(scenario):
    return cross_validate(replace(scenario, folds=scenario.folds % 2), "neighbours")


def test_a_group_is_never_split_and_folds_are_even(tmp_path):
    groups = np.random.default_rng(0).integers(30, size=195)
    (file := tmp_path / "groups.csv").write_text(
        "instance,group\n" + "".join(f"i{i},{g}\n" for i, g in enumerate(groups))
    )
    with pytest.warns(DataWarning, match="nothing on 5 of the 200"):
        folds = with_folds_by_group(synthetic(200), file, 5).folds
    assert all(len(set(folds[:195][groups == group])) == 1 for group in set(groups))
    assert np.bincount(folds)[1:].tolist() == [40] * 5
    file.write_text("instance,group\ni0,a\ni1,a\n")
    with pytest.raises(DataError, match="one group"):
        with_folds_by_group(synthetic(2), file, 5)


def test_a_good_portfolio_is_recommended_with_its_speed_up():
    evaluation = evaluated(synthetic(120))
    times = zip(evaluation.single_best, evaluation.times["portfolio"], strict=True)
    ratios = [min(alone, 200) / min(own, 200) for alone, own in times if min(alone, own) < np.inf]
    summary = evaluation.summary()
    assert summary["speed_up"] == pytest.approx(np.prod(ratios) ** (1 / len(ratios))) and summary["speed_up"] > 1.5
    assert f"geometric mean: {summary['speed_up']:.3g}." in " ".join(verdict(summary))
    assert evaluation.advice().startswith("Use this bundle for")
    evaluation.single_best_earliest[:] = 0  # As if all its runs had been capped at once.
    assert evaluation.advice().startswith("Use this bundle only if")


def test_tiny_times_give_no_closed_gap():
    scenario = synthetic(30)
    scenario.runtime[:], scenario.run_status[:] = np.random.default_rng(0).uniform(1e-4, 3e-3, (30, 3)), RunStatus.OK
    evaluation = evaluated(scenario)
    assert evaluation.summary()["closed_gap"] is None and evaluation.advice().startswith("You do not need")


def test_a_portfolio_that_only_adds_cost_is_advised_against():
    scenario = synthetic(30)
    scenario.runtime[:], scenario.run_status[:] = [90, 50, 90], RunStatus.OK
    assert evaluated(scenario).advice().startswith("Do not use this bundle: on formulas like these, `--solver s01`")
