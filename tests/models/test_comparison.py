import json
from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.basics import SolverFacts
from satfolio_models.bundle import read_bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.bootstrap import paired_interval
from satfolio_models.evaluation.comparison import Entrant, Trial, compare, seen_in_training
from satfolio_models.evaluation.replay import Replay
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus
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


def capped(scenario, caps):
    stopped = scenario.runtime > caps
    status = np.where(stopped, RunStatus.TIMEOUT, scenario.run_status)
    return replace(scenario, runtime=np.minimum(scenario.runtime, caps), run_status=status)


@pytest.mark.parametrize("seed", range(4))
def test_no_cap_reverses_a_verdict(entrants, seed):
    whole, random = identified(synthetic(40, seed=seed + 1, resumes=True), "fresh"), np.random.default_rng(seed)
    cut = capped(whole, 10 ** random.uniform(-1, 2.5, whole.runtime.shape))
    for entrant in entrants:
        truth, bounds = Trial(entrant, whole).seconds, Trial(entrant, cut)
        assert (bounds.earliest <= truth + 1e-6).all() and (truth <= bounds.latest + 1e-6).all()
    assert compare(*entrants, whole)["faster"] == "b"
    # Only the worse bundle's solver has whole runs, so counting capped runs as failures would call it faster.
    assert compare(*entrants, capped(whole, np.array([100, 0.1, 0.1])))["verdict"] == "runs_are_missing"


def test_what_was_never_measured_is_not_taken_as_known(entrants):
    portfolio, whole = entrants[0].bundle.portfolio, synthetic(1, resumes=True)
    portfolio = replace(portfolio, solvers=(SolverFacts("s00", definition="circuit > kissat"),), presolvers=())
    blank = Scenario.blank("blank", 100.0, ["i"], portfolio.solvers, whole.steps, True, ("circuit >",))
    blank.values[:], blank.step_status[:] = whole.values, StepStatus.OK
    outcome = Replay(portfolio, blank).outcome(0)
    assert outcome.past_cap.keys() == {"s00"} and outcome.earliest == 0 and not outcome.lacks_features

    whole.step_status[:], whole.values[:], whole.step_cost[:] = StepStatus.UNKNOWN, np.nan, 0
    whole.runtime[:], whole.run_status[:] = 50, RunStatus.OK
    outcome = Replay(entrants[1].bundle.portfolio, whole).outcome(0)
    assert outcome.is_uncertain and outcome.earliest < 50 and outcome.latest == np.inf


def test_members_are_matched_by_definition(entrants):
    def defined(names, definitions):
        return tuple(SolverFacts(name, definition=text) for name, text in zip(names, definitions, strict=True))

    full, fresh = entrants[1].bundle, synthetic(20, seed=1)
    entrant = Entrant(
        "full", replace(full, portfolio=replace(full.portfolio, solvers=defined(fresh.solver_names, "abc")))
    )
    renamed = replace(fresh, solvers=defined(["s01", "s00", "other"], "abc"))
    assert Trial(entrant, renamed).seconds.tolist() == Trial(entrant, fresh).seconds.tolist()
    redefined = replace(fresh, solvers=defined(fresh.solver_names, "abx"))
    with pytest.raises(DataError, match="--solvers s02"):
        Trial(entrant, redefined)
    assert "without s02" in compare(replace(entrant, left_out=["s02"]), entrants[0], redefined)["warnings"][1]


def test_the_interval_has_the_width_that_theory_gives():
    differences = np.random.default_rng(0).normal(size=400)
    assert np.ptp(paired_interval(differences)) == pytest.approx(2 * 1.96 * differences.std() / 20, rel=0.1)
    assert paired_interval(differences[:9]) is None


def test_show_describes_the_shipped_bundle():
    facts = json.loads(satfolio("bundle", "show", "shipped", "--json").stdout)
    kissat = {"name": "kissat", "version": "4.0.4", "complete": True, "definition": "kissat"}
    assert kissat in facts["solvers"] and "size" in facts["groups"]
    assert facts["digest"] in satfolio("bundle", "show", "shipped").stdout
