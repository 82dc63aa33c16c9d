"""A daemon takes the steps that evaluation replays, with a bundle from the default method."""

import itertools
from collections import Counter

import numpy as np
import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, End
from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.evaluation.replay import Replay
from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_models.state import Compute
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus
from satfolio_models.training.bundling import save_bundle
from satfolio_server.catalog.features import GROUPS
from tests.support.features import measure
from tests.support.formulas import XOR_GATE

CUTOFF, FORM = 60.0, "circuit >"
DEFINITIONS = {"a": "hang", "b": "circuit > give_up", "c": "circuit > hang", "d": "slow"}
SIZE = FeatureStep("size", GROUPS["size"].features)


def blank(rows):
    """No member solves anything yet."""
    members = tuple(SolverFacts(name, definition=definition) for name, definition in DEFINITIONS.items())
    scenario = Scenario.blank("fakes", CUTOFF, list(map(str, range(rows))), members, (SIZE,), True, (FORM,))
    scenario.runtime[:], scenario.run_status[:] = CUTOFF, RunStatus.TIMEOUT
    scenario.values[:], scenario.words[:] = list(measure("size", XOR_GATE).values()), sum(map(len, XOR_GATE)) + 5
    scenario.step_status[:] = scenario.transform_status[:] = StepStatus.OK
    return scenario


def training_runs(times):
    """Each member alone solves a quarter of the formulas, so all are worth a slice, the quickest first."""
    scenario, rows = blank(120), np.arange(120)
    scenario.runtime[rows, rows % 4], scenario.run_status[rows, rows % 4] = np.resize(times, 120), RunStatus.OK
    scenario.step_cost[:] = scenario.transform_cost[:] = 0.001
    return scenario


def runs_in(steps):
    """The times are the trace's own, so the speed of the machine does not matter."""
    scenario, seconds, ends = blank(1), Counter(), {step.name: step.end for step in steps}
    for step in steps:
        seconds[step.name] += step.seconds
    scenario.step_cost[:], scenario.transform_cost[:] = seconds["size"], seconds[FORM]
    for column, member in enumerate(scenario.solvers):
        if status := {End.SAT: RunStatus.OK, End.GAVE_UP: RunStatus.OTHER}.get(ends.get(member.name)):
            scenario.run_status[0, column] = status
            scenario.runtime[0, column] = sum(seconds[name] for name in (*member.forms, member.name))
    return scenario


def switches(names):
    return [name for name, _ in itertools.groupby(names)]


@pytest.mark.parametrize("times", [(0.05, 0.2, 0.8, 8), (0.8, 0.2, 0.05, 8)])
def test_a_trace_equals_the_replay_of_its_runs(tmp_path, fake_config, times):
    portfolio = METHODS[DEFAULT_METHOD].load_trainer()(training := training_runs(times))
    save_bundle(portfolio, training, bundle := tmp_path / "bundle")
    with running_daemon("--config", fake_config, "--bundle", bundle) as daemon, Client(daemon.address) as client:
        client.solve([[1]], solver="kissat")  # The launcher's start would shorten the timeout.
        steps = [step for step in client.solve(XOR_GATE, CUTOFF).trace if step.name]
    replay = Replay(portfolio, runs_in(steps))
    solved_at = replay.outcome(0).seconds
    actions = [planned.action for planned in replay.plan(0) if planned.start < solved_at]
    replayed = switches(action.step if isinstance(action, Compute) else action.name for action in actions)
    assert switches(step.name for step in steps) == replayed and {*DEFINITIONS, FORM} <= set(replayed)
    assert (steps[-1].name, steps[-1].end) == ("d", End.SAT)
