import json
import re
from dataclasses import replace

import numpy as np
import pytest

from satfolio_models.basics import SolverFacts
from satfolio_models.evaluation.cross_validation import cross_validate
from satfolio_models.evaluation.replay import Replay
from satfolio_models.evaluation.report import html_report
from satfolio_models.methods import METHODS
from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_models.tables.scenario import RunStatus
from tests.support.processes import satfolio
from tests.support.scenarios import synthetic

EACH_METHOD = pytest.mark.parametrize("method", METHODS)


def three_folds(scenario):
    return replace(scenario, folds=scenario.folds % 3)


@EACH_METHOD
def test_a_learnable_scenario_is_learned(method):
    summary = cross_validate(three_folds(synthetic(300)), method).summary()
    assert summary["closed_gap"] > 0.8 and not summary["warnings"] and len(summary["picks"]) == 3


@EACH_METHOD
def test_a_test_folds_runs_never_reach_its_decisions(method):
    scenario = three_folds(synthetic(rough=True, resumes=True))
    before, rows = cross_validate(scenario, method).decisions, np.flatnonzero(scenario.folds == 0)
    for table in (scenario.runtime, scenario.run_status, scenario.answers, scenario.classes):
        table[rows] = table[rows[::-1]]
    after = cross_validate(scenario, method).decisions
    assert all(after[name] == before[name] for name in scenario.instances[rows]) and after != before


@EACH_METHOD
def test_features_that_a_plan_did_not_pay_for_never_reach_it(method):
    scenario = synthetic(rough=True)
    portfolio, blanked, unpaid = (
        METHODS[method].load_trainer()(scenario),
        replace(scenario, values=scenario.values.copy()),
        0,
    )
    plans = [Replay(portfolio, scenario).decisions(row) for row in range(len(scenario))]
    for row, plan in enumerate(plans):
        caps = {step["feature"]: step["seconds"] for step in plan if "feature" in step}
        for column, step in enumerate(scenario.steps):
            if caps.get(step.name, -1) < scenario.step_cost[row, column]:
                blanked.values[row, scenario.columns_of([step])] = np.nan
                unpaid += 1
    assert unpaid and [Replay(portfolio, blanked).decisions(row) for row in range(len(scenario))] == plans


@EACH_METHOD
def test_a_useless_portfolio_is_called_that(method):
    scenario = three_folds(synthetic())
    scenario.runtime[:], scenario.run_status[:] = 100, RunStatus.TIMEOUT
    scenario.runtime[:, 1], scenario.run_status[:, 1] = 50, RunStatus.OK
    loses, always = cross_validate(scenario, method).summary()["warnings"]
    assert "loses to s01 alone" in loses and "always picks s01" in always


@EACH_METHOD
@pytest.mark.parametrize("jitter", [0, 1e-7])
def test_equal_runtimes_leave_no_gap(method, jitter):
    scenario = replace(synthetic(40), folds=1 * (np.arange(40) % 10 == 0))
    scenario.runtime[:] = scenario.cutoff / 100 * (1 + jitter * np.random.default_rng(0).random((40, 1)))
    scenario.run_status[:] = RunStatus.OK
    evaluation = cross_validate(scenario, method)
    assert evaluation.summary()["solved"]["portfolio"] == 40 and "no gap to close" in html_report(evaluation)


@EACH_METHOD
def test_the_command_writes_decisions_and_a_self_contained_report(tmp_path, method):
    hostile = "<script>$\\x$"
    scenario = three_folds(synthetic())
    write_aslib(replace(scenario, name=hostile, solvers=(SolverFacts(hostile), *scenario.solvers[1:])), tmp_path)
    report, decisions = tmp_path / "report.html", tmp_path / "decisions.json"
    process = satfolio("evaluate", tmp_path, "--method", method, "--json", "--report", report, "--decisions", decisions)
    assert json.loads(process.stdout)["closed_gap"] > 0.7
    assert set(json.loads(decisions.read_text())) == set(scenario.instances)
    page = report.read_text()
    assert page.count("<svg") == 5 and "<script" not in page and page.count("&lt;script&gt;$\\x$") >= 3
    assert not re.search(r'(src|href)="[^#]', page)
