"""The one policy: presolvers, features, the selector's choice, and the backup. It does no I/O.

The daemon drives it with processes and evaluation drives it with recorded runs. The procedure is
SATzilla's (Xu, Hutter, Hoos and Leyton-Brown, 2008), continued past the training cutoff.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from satfolio_models.basics import Array
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Action, Compute, Role, Run, SearchState

# However short a request's timeout, most of it is left for the chosen solver.
PRESOLVER_SHARE = 0.1
FEATURE_SHARE = 0.25

# A formula that takes this share of the cutoff to load is large: trained slices would end before their solvers
# had begun, and features would cost as much as an easy solve. Slices in proportion to its size come first.
_LARGE_SHARE = 0.005
_LOADS_OF_AN_EASY_FORMULA = 15

_RIVAL_SHARE = 1 / 16
"""Past the selector's horizon, a rival gets this much of the backup's time."""
_CLEAR_LEAD = 4
"""A rival whose chance within the cutoff was this many times the backup's gets as much time as it does."""


def next_action(portfolio: Portfolio, state: SearchState) -> Action | None:
    """What a free core should run now, or None if there is nothing left to try."""
    if state.time_left <= 0:
        return None
    if state.only:
        return Run(state.only, math.inf) if state.can_run(state.only) else None
    for action in _candidates(portfolio, state):
        if isinstance(action, Compute) or _is_due(action, state):
            return action
    return None


def in_ranked_order(ranking: Iterable[str], horizon: float, state: SearchState, role: Role) -> Iterator[Run]:
    """The first complete solver gets the horizon. Each incomplete one before it gets half of what is left of it."""
    share = horizon
    for solver in filter(state.can_run, ranking):
        if state.eligible[solver]:
            yield Run(solver, horizon, role)
            return
        share /= 2
        yield Run(solver, share, role)


def _is_due(run: Run, state: SearchState) -> bool:
    return state.can_run(run.solver) and state.reached[run.solver] < run.until


def _candidates(portfolio: Portfolio, state: SearchState) -> Iterator[Action]:
    if state.load_seconds > _LARGE_SHARE * portfolio.cutoff:
        seconds = min(_LOADS_OF_AN_EASY_FORMULA * state.load_seconds, state.timeout / 2)
        for solver in (state.opener, _first_eligible(portfolio.backups, state)):
            yield Run(solver, seconds, Role.PRESOLVE)
    for presolver in portfolio.presolvers:
        # Where the request rules the presolver out, the best eligible solver takes its place.
        solver = _first_eligible((presolver.solver, *portfolio.backups), state)
        yield Run(solver, min(presolver.until, PRESOLVER_SHARE * state.timeout), Role.PRESOLVE)
    yield from _feature_steps(portfolio, state)
    if (values := portfolio.feature_vector(state.measured)) is not None:
        yield from portfolio.selector.propose(portfolio, values, state)
    yield from _backup_runs(portfolio, values, state)


def _first_eligible(solvers: Iterable[str], state: SearchState) -> str:
    return next((name for name in solvers if name in state.eligible), "")


def _feature_steps(portfolio: Portfolio, state: SearchState) -> Iterator[Compute]:
    measured = state.measured
    seconds = min(portfolio.feature_seconds, FEATURE_SHARE * state.timeout) - state.feature_seconds
    if seconds <= 0 or (portfolio.selector.needs_all_steps and any(part is None for part in measured.values())):
        return
    for step in portfolio.steps:
        if step.name not in measured and all(measured.get(name) is not None for name in step.requires):
            yield Compute(step.name, seconds)


def _backup_runs(portfolio: Portfolio, values: Array | None, state: SearchState) -> Iterator[Run]:
    """Never give up while a complete solver is left, even one that the bundle does not know."""
    ranking = [name for name in dict.fromkeys((*portfolio.backups, *state.eligible)) if state.can_run(name)]
    complete = [name for name in ranking if state.eligible[name]]
    if not complete:
        yield from in_ranked_order(ranking, min(portfolio.cutoff, state.timeout), state, Role.BACKUP)
        return
    first, reached = complete[0], state.reached[complete[0]]
    if len(complete) == 1 or not state.resumes:
        yield Run(first, math.inf, Role.BACKUP)
        return
    if reached >= portfolio.cutoff:
        rival, share = _rival(portfolio, values, complete)
        yield Run(rival, share * reached, Role.BACKUP)
    yield Run(first, max(portfolio.cutoff, 2 * reached), Role.BACKUP)


def _rival(portfolio: Portfolio, values: Array | None, complete: list[str]) -> tuple[str, float]:
    """The complete solver that shares long searches with the backup, and its share."""
    if values is None:
        return complete[1], _RIVAL_SHARE
    forecast = portfolio.selector.forecast(values, portfolio.cutoff)
    # Chances rest on finished runs. Predicted times flatter a solver whose runs were stopped early.
    promises = 1 / forecast.seconds if forecast.chances is None else forecast.chances
    promise = defaultdict(float, zip(portfolio.solver_names, promises.tolist(), strict=True))
    rival = max(complete[1:], key=promise.__getitem__)
    leads = forecast.chances is not None and promise[rival] > _CLEAR_LEAD * promise[complete[0]]
    return rival, 1.0 if leads else _RIVAL_SHARE
