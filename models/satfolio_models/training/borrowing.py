"""Pads a small scenario with another's formulas, restated in its own cutoff, solvers and features."""

import numpy as np

from satfolio_models.tables.scenario import RunStatus, Scenario

ENOUGH_FORMULAS = 30
"""With this many solved formulas of its own, a scenario borrows none. Borrowed ones blur what its own show."""
_PRIOR_FORMULAS = 3


def borrowed_count(own_solved: int, available: int) -> int:
    return round(available * max(0.0, 1 - own_solved / ENOUGH_FORMULAS) ** 3)


def borrow(own: Scenario, lender: Scenario) -> Scenario:
    """The scenario's own formulas come first."""
    count = borrowed_count(int(own.solved.any(1).sum()), len(lender))
    lender = lender.rows(np.sort(np.random.default_rng(0).permutation(len(lender))[:count]))
    if not count:
        return own
    loan = Scenario.blank(
        own.name, own.cutoff, lender.instances.tolist(), own.solvers, own.steps, own.resumes, own.forms
    )
    loan.digests[:], loan.answers[:] = lender.digests, lender.answers
    loan.words[:] = lender.words
    for column, form in enumerate(own.forms):
        if form in lender.forms:
            loan.transform_cost[:, column] = lender.transform_cost[:, lender.forms.index(form)]
            loan.transform_status[:, column] = lender.transform_status[:, lender.forms.index(form)]
    loan.classes[:] = np.where(np.isin(lender.answers, own.classes), lender.answers, "")
    for column, step in enumerate(own.steps):
        if step in lender.steps:
            loan.values[:, own.columns_of([step])] = lender.values[:, lender.columns_of([step])]
            loan.step_cost[:, column] = lender.step_cost[:, lender.steps.index(step)]
            loan.step_status[:, column] = lender.step_status[:, lender.steps.index(step)]
    _fill_runs(loan, own, lender)
    return own.joined(loan)


def _fill_runs(loan: Scenario, own: Scenario, lender: Scenario) -> None:
    """A complete solver that the lender lacks is taken to behave like its best one, at the speed that it has shown."""
    is_incomplete = [not solver.always_answers for solver in lender.solvers]
    model = lender.solver_names[np.lexsort((-lender.solved.sum(0), is_incomplete))[0]]
    definitions = [solver.definition for solver in lender.solvers]
    for column, solver in enumerate(own.solvers):
        if solver.definition in definitions:
            source, slowness = definitions.index(solver.definition), 1.0
        elif solver.always_answers:
            source, slowness = lender.solver_names.index(model), _slowness(own, solver.name, model)
        else:
            continue
        seconds = lender.runtime[:, source] * slowness
        loan.run_status[:, column] = np.where(seconds > own.cutoff, RunStatus.TIMEOUT, lender.run_status[:, source])
        loan.runtime[:, column] = np.minimum(seconds, own.cutoff)


def _slowness(own: Scenario, solver: str, model: str) -> float:
    """The geometric mean of the ratio of their times, drawn towards 1. A failure counts as twice the cutoff."""
    if model not in own.solver_names:
        return 1.0
    times = own.solve_time[:, [own.solver_names.index(solver), own.solver_names.index(model)]]
    logs = np.log(times[np.isfinite(times).any(1)].clip(own.cutoff / 1000, 2 * own.cutoff))
    return float(np.exp((logs[:, 0] - logs[:, 1]).sum() / (len(logs) + _PRIOR_FORMULAS)))
