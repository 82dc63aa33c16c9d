import math

import pytest

from satfolio_models.evaluation.replay import Replay
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus
from tests.support.portfolios import ranked_portfolio

DEFINITIONS = {"first": "circuit > a", "second": "circuit > reencode > b", "plain": "c"}
PORTFOLIO = ranked_portfolio(list(DEFINITIONS), backups=["plain"], cutoff=100, definitions=DEFINITIONS)


def seconds_with(circuit, *runs):
    """Features take 0.5 s, `circuit` 2 s and `reencode` 1 s. A member's runtime includes its transforms."""
    forms = PORTFOLIO.solvers[1].forms
    scenario = Scenario.blank("shared", 100.0, ["formula"], PORTFOLIO.solvers, PORTFOLIO.steps, True, forms)
    scenario.values[:], scenario.step_cost[:], scenario.step_status[:] = 1, 0.5, StepStatus.OK
    scenario.transform_cost[:], scenario.transform_status[:] = (2, 1), (circuit, StepStatus.OK)
    scenario.run_status[:], scenario.runtime[:] = zip(*runs, strict=True)
    return Replay(PORTFOLIO, scenario).outcome(0).seconds


def test_a_shared_transform_is_charged_once():
    runs = (RunStatus.CRASH, 2 + 4), (RunStatus.OK, 2 + 1 + 8), (RunStatus.OK, 50)
    assert seconds_with(StepStatus.OK, *runs) == 0.5 + 2 + 4 + 1 + 8


@pytest.mark.parametrize("status", [StepStatus.OTHER, StepStatus.CRASH, StepStatus.MEMOUT])
def test_a_transform_that_fails_rules_out_its_members_at_its_own_cost(status):
    assert seconds_with(status, (RunStatus.OTHER, 2), (RunStatus.OTHER, 2), (RunStatus.OK, 50)) == 0.5 + 2 + 50
    assert seconds_with(status, (RunStatus.OTHER, 2), (RunStatus.OTHER, 2), (RunStatus.OK, 99)) == math.inf


def test_a_transform_that_answers_ends_the_search():
    assert seconds_with(StepStatus.PRESOLVED, (RunStatus.OK, 2), (RunStatus.OK, 2), (RunStatus.OK, 50)) == 0.5 + 2
