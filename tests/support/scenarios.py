"""Synthetic scenarios in which the features really say which solver wins."""

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus

STEPS = (FeatureStep("cheap", ("x", "y", "noise")), FeatureStep("dear", ("z",), requires=("cheap",)))


def synthetic(rows=200, solvers=3, seed=0, resumes=False, rough=False):
    """`rough` adds an incomplete solver, crashes, short caps, and steps that fail, time out or solve."""
    random = np.random.default_rng(seed)
    facts = tuple(SolverFacts(f"s{s:02}", complete=not (rough and s % 3 == 1)) for s in range(solvers))
    scenario = Scenario.blank("synthetic", 100.0, [f"i{row}" for row in range(rows)], facts, STEPS, resumes)
    scenario.values[:] = random.normal(size=(rows, 4))
    angles = 2 * np.pi * np.arange(solvers) / solvers
    logs = (
        1.8 + 1.2 * scenario.values[:, :2] @ [np.cos(angles), np.sin(angles)] + random.normal(0, 0.2, (rows, solvers))
    )
    scenario.runtime[:] = np.minimum(10**logs, 100)
    scenario.run_status[:] = np.where(logs < 2, RunStatus.OK, RunStatus.TIMEOUT)
    scenario.step_cost[:], scenario.step_status[:] = [0.05, 0.2], StepStatus.OK
    scenario.answers[:] = scenario.classes[:] = np.where(scenario.values[:, 0] > 0, "SAT", "UNSAT")
    if rough:
        for status in (RunStatus.CRASH, RunStatus.TIMEOUT):
            hit = random.random(logs.shape) < 0.15
            scenario.run_status[hit] = status
            scenario.runtime[hit] *= random.random(hit.sum()) ** 3
        luck = random.random(rows)
        scenario.step_cost[luck < 0.04, 1] = 9.0
        scenario.step_status[(luck > 0.5) & (luck < 0.54), 0] = StepStatus.PRESOLVED
        scenario.step_status[luck > 0.96, 0], scenario.values[luck > 0.96] = StepStatus.CRASH, np.nan
    return scenario
