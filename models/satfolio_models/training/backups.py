"""Ranks the backup solvers, which run when the features cannot be computed or the selected solvers fail."""

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.tables.scenario import Scenario

FEWEST_FOR_BACKUP = 10


def rank_backups(scenario: Scenario, needs_backup: Array) -> tuple[int, ...]:
    """The solvers' columns: those that always answer first, and each group by its mean penalised runtime.

    If enough solved formulas need a backup, the solver that is best on those goes first.
    """
    if not any(solver.always_answers for solver in scenario.solvers):
        raise DataError("the scenario has no complete solver that runs without a transform")
    rows = needs_backup & scenario.solved.any(1)
    backup = _rank(scenario.rows(rows) if rows.sum() >= FEWEST_FOR_BACKUP else scenario)[0]
    return tuple(dict.fromkeys([backup, *_rank(scenario)]))


def _rank(scenario: Scenario) -> list[int]:
    is_incomplete = [not solver.always_answers for solver in scenario.solvers]
    return [int(s) for s in np.lexsort((scenario.penalised(scenario.solve_time).mean(0), is_incomplete))]
