"""Adds formulas from another scenario, the lender, to a scenario that has too few to train on.

A selector that is trained on a handful of formulas overfits them. The borrowed ones act as a prior, and their number
falls to none as the scenario's own grow. Their runs and features are converted to its cutoff, members and feature
steps.
"""

import numpy as np

from satfolio_models.tables.scenario import RunStatus, Scenario

ENOUGH_FORMULAS = 30
"""With this many solved formulas of its own, a scenario borrows none, since they would only dilute its own data."""
_PRIOR_FORMULAS = 3


def borrowed_count(own_solved: int, available: int) -> int:
    return round(available * max(0.0, 1 - own_solved / ENOUGH_FORMULAS) ** 3)


def borrow(own: Scenario, lender: Scenario) -> Scenario:
    """The scenario's own formulas come first."""
    count = borrowed_count(int(own.solved.any(1).sum()), len(lender))
    lender = lender.rows(np.sort(np.random.default_rng(0).permutation(len(lender))[:count]))
    if not count:
        return own
    borrowed = Scenario.blank(
        own.name, own.cutoff, lender.instances.tolist(), own.solvers, own.steps, own.resumes, own.forms
    )
    borrowed.digests[:], borrowed.answers[:] = lender.digests, lender.answers
    borrowed.words[:] = lender.words
    for column, form in enumerate(own.forms):
        if form in lender.forms:
            borrowed.transform_cost[:, column] = lender.transform_cost[:, lender.forms.index(form)]
            borrowed.transform_status[:, column] = lender.transform_status[:, lender.forms.index(form)]
    borrowed.classes[:] = np.where(np.isin(lender.answers, own.classes), lender.answers, "")
    for column, step in enumerate(own.steps):
        if step in lender.steps:
            borrowed.values[:, own.columns_of([step])] = lender.values[:, lender.columns_of([step])]
            borrowed.step_cost[:, column] = lender.step_cost[:, lender.steps.index(step)]
            borrowed.step_status[:, column] = lender.step_status[:, lender.steps.index(step)]
    _fill_runs(borrowed, own, lender)
    return own.joined(borrowed)


def _fill_runs(borrowed: Scenario, own: Scenario, lender: Scenario) -> None:
    """Fill in the runs on the borrowed formulas, matching members by their definitions.

    A member that the lender lacks gets estimates, if it always answers: the runs of the lender's best such member,
    scaled by how the two compare on the scenario's own formulas. Any other member gets no runs.
    """
    is_incomplete = [not solver.always_answers for solver in lender.solvers]
    reference = lender.solver_names[np.lexsort((-lender.solved.sum(0), is_incomplete))[0]]
    definitions = [solver.definition or solver.name for solver in lender.solvers]
    for column, solver in enumerate(own.solvers):
        if (definition := solver.definition or solver.name) in definitions:
            source, ratio = definitions.index(definition), 1.0
        elif solver.always_answers:
            source, ratio = lender.solver_names.index(reference), _time_ratio(own, solver.name, reference)
        else:
            continue
        seconds = lender.runtime[:, source] * ratio
        borrowed.run_status[:, column] = np.where(seconds > own.cutoff, RunStatus.TIMEOUT, lender.run_status[:, source])
        borrowed.runtime[:, column] = np.minimum(seconds, own.cutoff)


def _time_ratio(own: Scenario, solver: str, reference: str) -> float:
    """The geometric mean of the solver's time over the reference's, shrunk towards 1 when there are few formulas.

    An unsolved run counts as twice the cutoff.
    """
    if reference not in own.solver_names:
        return 1.0
    times = own.solve_time[:, [own.solver_names.index(solver), own.solver_names.index(reference)]]
    logs = np.log(times[np.isfinite(times).any(1)].clip(own.cutoff / 1000, 2 * own.cutoff))
    return float(np.exp((logs[:, 0] - logs[:, 1]).sum() / (len(logs) + _PRIOR_FORMULAS)))
