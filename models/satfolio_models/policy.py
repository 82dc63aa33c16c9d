"""The one policy: presolvers, features, the selector's choice, and the backup. It does no I/O.

The daemon drives it with processes, and evaluation drives it with recorded runs. The procedure is SATzilla's, with two
additions: costly features wait until cheap runs have failed, and the search goes on past the training cutoff.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from satfolio_models.basics import FeatureStep
from satfolio_models.definitions import forms_in
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Action, Compute, Role, Run, SearchState

_FAVOURITE_SHARE = 0.25
"""Of the cutoff. A member that has had this much, and more than the backup, was the selector's favourite."""
_TURN_GROWTH = 1.5
"""A turn takes the backup this far past its share, so that switches are few."""


def next_action(portfolio: Portfolio, state: SearchState) -> Action | None:
    """What a free core should run now, or None if there is nothing left to try."""
    if state.time_left <= 0:
        return None
    if state.only:
        return next(_attempts([Run(state.only, math.inf)], state), None)
    return next(_actions(portfolio, state), None)


def in_ranked_order(ranking: Iterable[str], horizon: float, state: SearchState, role: Role) -> Iterator[Run]:
    """The first complete member gets the horizon. Each incomplete one before it gets half of what is left of it."""
    share = horizon
    for member in filter(state.can_run, ranking):
        if state.eligible[member].complete:
            yield Run(member, horizon, role)
            return
        share /= 2
        yield Run(member, share, role)


def _actions(portfolio: Portfolio, state: SearchState) -> Iterator[Action]:
    """All that is still to do, most urgent first."""
    yield from _attempts(_presolver_runs(portfolio, state), state)
    late_at = portfolio.late_steps_due(state.words)
    is_late = state.elapsed >= late_at
    yield from _feature_actions(portfolio, portfolio.steps if is_late else portfolio.early_steps, state)
    backup, constants = portfolio.backups[0], portfolio.constants
    deadline = math.inf if is_late else late_at
    if state.resumes and state.can_run(backup):
        # However sure the selector is, a formula that only the backup suits must not wait for it without bound.
        grace = constants.backup_grace * portfolio.cutoff
        if state.elapsed >= (due_at := grace + state.reached[backup] / constants.backup_share):
            turn = _TURN_GROWTH * constants.backup_share * max(state.elapsed - grace, grace / 2)
            yield Run(backup, turn, Role.BACKUP)
        deadline = min(deadline, due_at)
    values = portfolio.feature_vector(state.measured)
    proposals = () if values is None else portfolio.selector.propose(portfolio, values, state)
    yield from _attempts((_ending_at(deadline, run, state) for run in proposals), state)
    yield from _attempts(_backup_runs(portfolio, deadline, state), state)


def _attempts(runs: Iterable[Run], state: SearchState) -> Iterator[Run]:
    """Each member's run that is not over, as a run of its first unfinished transform or else of its solver."""
    for run in runs:
        if state.can_run(run.name):
            name, until = run.name, run.until
            for form in state.eligible[run.name].forms:
                if form not in state.made:
                    name = form
                    break
                until -= state.kept[form]
            if state.reached[name] < until:
                yield Run(name, until, run.role)


def _ending_at(elapsed: float, run: Run, state: SearchState) -> Run:
    """Cut the run so that it ends a little after the search has taken so long."""
    return replace(run, until=min(run.until, state.in_all(state.reached, run.name) + 1.1 * elapsed - state.elapsed))


def _presolver_runs(portfolio: Portfolio, state: SearchState) -> Iterator[Run]:
    for presolver in portfolio.presolvers:
        # Where the request rules the presolver out, the best eligible member takes its place.
        member = next((name for name in (presolver.name, *portfolio.backups) if name in state.eligible), "")
        load_seconds = portfolio.load_seconds(member, state.words)
        seconds = min(
            presolver.seconds + presolver.loads * load_seconds, portfolio.constants.presolver_share * state.timeout
        )
        if seconds > load_seconds:  # Otherwise its slice would end before its search had begun.
            yield Run(member, seconds, Role.PRESOLVE)


def _feature_actions(portfolio: Portfolio, steps: Sequence[FeatureStep], state: SearchState) -> Iterator[Action]:
    measured, constants = state.measured, portfolio.constants
    for_size = constants.feature_loads * portfolio.load_seconds(portfolio.backups[0], state.words)
    seconds = min(portfolio.feature_seconds + for_size, constants.feature_share * state.timeout) - state.feature_seconds
    if seconds <= 0 or (portfolio.selector.needs_all_steps and any(part is None for part in measured.values())):
        return
    for step in steps:
        forms = forms_in(step.form)
        if step.name in measured or any(measured.get(name) is None for name in step.requires):
            continue
        if not (form := next((form for form in forms if form not in state.made), None)):
            yield Compute(step.name, seconds)
        elif state.can_continue(forms) and state.reached[form] < state.kept[form] + seconds:
            yield Run(form, state.kept[form] + seconds, Role.FEATURES)


def _backup_runs(portfolio: Portfolio, deadline: float, state: SearchState) -> Iterator[Run]:
    """Never give up while a complete member is left, even one that the bundle does not know.

    The selector's favourite goes on until `deadline`, when the backup's share is due.
    """
    ranking = [name for name in dict.fromkeys((*portfolio.backups, *state.eligible)) if state.can_run(name)]
    complete = [name for name in ranking if state.will_answer(name)]
    if not complete:
        yield from in_ranked_order(ranking, min(portfolio.cutoff, state.timeout), state, Role.BACKUP)
        return
    backup, constants = complete[0], portfolio.constants
    if len(complete) == 1 or not state.resumes:
        yield Run(backup, math.inf, Role.BACKUP)
        return
    reached = {member: state.in_all(state.reached, member) for member in complete}
    rival = max(complete[1:], key=reached.__getitem__)
    if reached[rival] > max(reached[backup], _FAVOURITE_SHARE * portfolio.cutoff):
        yield _ending_at(deadline, Run(rival, math.inf, Role.BACKUP), state)
    elif reached[backup] >= 0.9999 * portfolio.cutoff:  # A sum of a member's attempts may be rounded down.
        yield Run(rival, constants.rival_share * reached[backup], Role.BACKUP)
    yield Run(backup, max(portfolio.cutoff, 2 * reached[backup]), Role.BACKUP)
