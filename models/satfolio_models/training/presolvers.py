"""The short runs that the default selector makes before any feature."""

import numpy as np

from satfolio_models.portfolio import Presolver
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import Observed

_SECONDS_TO_MOVE_ON = 0.02
"""What leaving the presolver costs beyond the recorded features: a pause, cold workers, and glances at others."""
_PRESOLVER_SHARES = np.geomspace(2e-4, 2e-2, 9)
_GLANCE_SHARES = np.array([0.05, 0.1, 0.2, 0.33])
"""Of the main presolver's time."""
_SECONDS_OF_A_CALL = 0.0015
_FEWEST_FOR_A_GLANCE = 20
_LEAST_GAIN = 0.1
"""In the mean of log time."""


def choose_presolvers(scenario: Scenario, observed: Observed, best: int) -> tuple[Presolver, ...]:
    """The one short run that saves most feature time, less its own time. Resumed, that is only half lost."""
    times, untils = scenario.solve_time[..., None], _PRESOLVER_SHARES * scenario.cutoff
    lost = np.where((np.arange(len(scenario.solvers)) == best) & scenario.resumes, 0.25, 1.0)[:, None]
    saved = observed.seconds + _SECONDS_TO_MOVE_ON * scenario.resumes
    gains = np.where(times <= untils, saved[:, None, None], -untils * lost).mean(0)
    solver, until = np.unravel_index(gains.argmax(), gains.shape)
    if gains.max() <= 0:
        return ()
    main = Presolver(scenario.solver_names[solver], float(untils[until]))
    return (*_glance_before(main, scenario), main) if scenario.resumes else (main,)


def _glance_before(main: Presolver, scenario: Scenario) -> tuple[Presolver, ...]:
    """A shorter run first, if the quick formulas then take clearly less time in proportion. PAR-2 hardly sees them,
    but a caller who sends thousands does."""
    usual = scenario.solve_time[:, scenario.solver_names.index(main.name)]
    is_quick, untils = usual <= main.seconds, _GLANCE_SHARES * main.seconds
    if is_quick.sum() < _FEWEST_FOR_A_GLANCE:
        return ()
    times, usual = scenario.solve_time[is_quick, :, None], usual[is_quick, None, None]
    with_glance = np.where(times <= untils, times, untils + _SECONDS_OF_A_CALL + usual)
    gains = np.log((usual + _SECONDS_OF_A_CALL) / (with_glance + _SECONDS_OF_A_CALL)).mean(0)
    solver, until = np.unravel_index(gains.argmax(), gains.shape)
    glance = Presolver(scenario.solver_names[solver], float(untils[until]))
    return (glance,) if gains.max() > _LEAST_GAIN else ()
