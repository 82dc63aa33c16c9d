import json
from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.bundle import read_bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.comparison import Entrant, compare, paired_interval, seen_in_training
from satfolio_models.training.bundling import save_bundle
from satfolio_models.training.neighbours import train
from tests.support.processes import satfolio
from tests.support.scenarios import synthetic


def identified(scenario, prefix):
    scenario.digests[:] = [f"{prefix}{row}" for row in range(len(scenario))]
    return scenario


@pytest.fixture(scope="module")
def entrants(tmp_path_factory):
    folder, scenario = tmp_path_factory.mktemp("bundles"), identified(synthetic(100), "trained")
    for name, runs in {"lone": scenario.with_solvers(["s00"]), "full": scenario}.items():
        save_bundle(train(runs), runs, folder / name)
    return [Entrant(name, read_bundle(folder / name)) for name in ("lone", "full")]


def test_the_better_bundle_is_found_and_a_tie_is_not_called(entrants):
    (lone, full), fresh = entrants, identified(synthetic(60, seed=1), "fresh")
    result = compare(lone, full, fresh)
    assert result["faster"] == "b" and result["interval"][0] < result["difference"] < result["interval"][1] < 0
    assert not result["warnings"] and compare(full, full, fresh)["faster"] is None


def test_training_formulas_are_known_by_digest_or_else_by_name(entrants):
    bundle, same_names = entrants[1].bundle, synthetic(20)
    renamed = replace(identified(synthetic(20), "trained"), instances=np.array(list("abcdefghijklmnopqrst"), object))
    assert seen_in_training(bundle, renamed) == seen_in_training(bundle, same_names) == 20
    old = replace(bundle, trained_on={"formulas": bundle.trained_on["formulas"]})
    assert seen_in_training(old, identified(same_names, "fresh")) == 20 and seen_in_training(old, renamed) == 0
    assert "trained on 20 of these 20" in compare(*entrants, renamed)["warnings"][0]


def test_a_scenario_that_does_not_fit_is_explained(entrants):
    fresh = identified(synthetic(20, seed=1, resumes=True, rough=True), "fresh")
    with pytest.raises(DataError, match=r"full needs .* --solvers s01,s02"):
        compare(*entrants, fresh.with_solvers(["s00"]))
    with pytest.raises(DataError, match="--groups cheap"):
        compare(*entrants, fresh.with_steps(["dear"]))
    result = compare(*entrants, replace(fresh, cutoff=200.0))
    assert result["a"]["uncertain"] and any("cutoff of 100 s" in warning for warning in result["warnings"])


def test_the_interval_has_the_width_that_theory_gives():
    differences = np.random.default_rng(0).normal(size=400)
    assert np.ptp(paired_interval(differences)) == pytest.approx(2 * 1.96 * differences.std() / 20, rel=0.1)
    assert paired_interval(differences[:9]) is None


def test_show_describes_the_shipped_bundle():
    facts = json.loads(satfolio("bundle", "show", "shipped", "--json").stdout)
    assert {"name": "kissat", "version": "4.0.4", "complete": True} in facts["solvers"] and "size" in facts["groups"]
    assert facts["digest"] in satfolio("bundle", "show", "shipped").stdout
