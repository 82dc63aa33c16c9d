from dataclasses import replace

import numpy as np

from satfolio_models.basics import SolverFacts
from satfolio_models.tables.scenario import RunStatus
from satfolio_models.training.borrowing import borrow
from satfolio_models.training.workload import Recipe, tried_enough
from tests.support.scenarios import synthetic


def solved_in(times, rows=6):
    scenario = synthetic(rows, len(times), seed=1, resumes=True)
    scenario.runtime[:], scenario.run_status[:] = times, RunStatus.OK
    return scenario


def test_only_small_scenarios_borrow():
    sizes = [len(borrow(solved_in([1, 1, 1], rows), synthetic())) - rows for rows in (2, 10, 30)]
    assert sizes[0] > sizes[1] > sizes[2] == 0


def test_borrowed_runs_are_restated_for_the_cutoff_and_solvers():
    lender = solved_in([8, 40], rows=50)
    lender.run_status[0, 1] = RunStatus.TIMEOUT
    solvers = (*lender.solvers, SolverFacts("mine"), SolverFacts("my-walk", complete=False))
    own = replace(solved_in([4, 4, 1, 1], rows=3), solvers=solvers, cutoff=10.0).with_steps(["cheap"])
    joined = borrow(own, lender)
    assert np.array_equal(joined.runtime[:3], own.runtime) and np.isfinite(joined.values).all()
    assert np.allclose(joined.runtime[3:], [8, 10, 4, 0])
    assert (joined.run_status[3:] == [RunStatus.OK, RunStatus.TIMEOUT, RunStatus.OK, RunStatus.NOT_APPLICABLE]).all()


def test_unproven_solvers_must_earn_their_place():
    assert Recipe(None, ["s00"]).prepare(solved_in([5, 1.01, 1, 9])).solver_names == ["s00", "s02"]


def test_short_caps_do_not_pass_for_short_runtimes():
    scenario = solved_in([5, 0.1], rows=3)
    scenario.run_status[:, 1] = scenario.run_status[1:] = RunStatus.TIMEOUT
    scenario.runtime[2, 0] = 100
    assert tried_enough(scenario).tolist() == [True, False, True]
    assert Recipe(None, scenario.solver_names).prepare(scenario).runtime[:, 1].tolist() == [5, 5, 100]
