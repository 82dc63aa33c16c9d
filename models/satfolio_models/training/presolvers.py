"""The short runs that the default selector makes before any feature.

They are chosen for the mean of the logarithm of a request's time. PAR-2 hardly sees a few milliseconds, but a caller
who sends thousands of easy formulas does.
"""

import itertools

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.portfolio import Presolver
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.steps import SECONDS_OF_A_CALL, Observed

_MOST_PRESOLVERS = 2
_SHARES = np.geomspace(5e-5, 2e-2, 12)
"""Of the cutoff."""
_LOADS = (0.0, 1.5, 3.0)
_SECONDS_TO_SWITCH = 0.01
"""A paused solver keeps its worker, so the next task starts in a cold one, and another has to be forked."""
_SECONDS_TO_SELECT = 0.01
"""What the features and the selector's first choices cost, beyond the recorded times."""
_SELECTOR_SLOWNESS = 2.0
"""About how much longer the selector takes than the quickest member would."""
_LEAST_GAIN = 0.02


def choose_presolvers(scenario: Scenario, observed: Observed, load_rates: tuple[float, ...]) -> tuple[Presolver, ...]:
    """Add the one that gains most, at either end of the sequence, for as long as one gains enough."""
    rows = scenario.solved.any(1)
    times = dict(zip(scenario.solver_names, scenario.solve_time[rows].T, strict=True))
    loads = dict(zip(scenario.solver_names, np.outer(load_rates, scenario.words[rows]), strict=True))
    afterwards = observed.seconds[rows] + _SECONDS_TO_SELECT + _SELECTOR_SLOWNESS * scenario.solve_time[rows].min(1)

    def mean_log_time(presolvers: tuple[Presolver, ...]) -> float:
        seconds: Array = afterwards
        for presolver in reversed(presolvers):
            needed, load = times[presolver.name], loads[presolver.name]
            given = presolver.seconds + presolver.loads * load
            with_it = np.where(needed <= given, needed, given + _SECONDS_TO_SWITCH + seconds)
            seconds = np.where(given > load, with_it, seconds)
        return float(np.log(seconds + SECONDS_OF_A_CALL).mean())

    names = [member.name for member in scenario.solvers if not member.forms]
    lengths = list(itertools.product((_SHARES * scenario.cutoff).tolist(), _LOADS if any(load_rates) else _LOADS[:1]))
    chosen: tuple[Presolver, ...] = ()
    for _ in range(_MOST_PRESOLVERS):
        others = [
            Presolver(name, *length) for name in names for length in lengths if all(name != p.name for p in chosen)
        ]
        options = (sequence for other in others for sequence in ((*chosen, other), (other, *chosen)))
        best = min(options, key=mean_log_time, default=chosen)
        if mean_log_time(best) > mean_log_time(chosen) - _LEAST_GAIN:
            break
        chosen = best
    return chosen
