"""Trains the default selector, with one configuration for all scenarios."""

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.constants import Constants
from satfolio_models.errors import DataError
from satfolio_models.portfolio import Portfolio
from satfolio_models.selectors.neighbours import SHORTEST_TIME, NeighbourSelector
from satfolio_models.tables.scenario import PENALTY, Scenario
from satfolio_models.training.backups import rank_backups
from satfolio_models.training.load_rates import load_rates
from satfolio_models.training.presolvers import choose_presolvers
from satfolio_models.training.similarity import TREES, fit_similarity
from satfolio_models.training.steps import FEATURE_LIMIT_SHARE, choose_steps, observe, worthwhile_steps

_TAIL_TIMES = np.geomspace(1e-3, 1, 10)
_TRIVIAL_SHARE = 2e-3
"""Of the cutoff. A quicker win says little about harder formulas."""


def train(scenario: Scenario, seed: int = 0) -> Portfolio:
    steps, limit = choose_steps(scenario), FEATURE_LIMIT_SHARE * scenario.cutoff
    observed = observe(scenario, steps, limit, stop_at_failure=False)
    if scenario.solved.any(1).sum() < 2 or not observed.values.size:
        raise DataError("training needs at least two solved formulas, and a feature")
    backups = rank_backups(scenario, np.zeros(len(scenario), bool))
    # A stopped run counts ten times its own cap, as PAR10 would have it. One that was never made counts as the worst.
    bounds = np.where(scenario.unsolved_within > 0, scenario.unsolved_within, scenario.cutoff)
    log_times = np.log10(
        np.maximum(np.where(scenario.solved, scenario.runtime, PENALTY * bounds) / scenario.cutoff, SHORTEST_TIME)
    )
    targets = _targets(log_times)
    steps = worthwhile_steps(scenario, steps, fit_similarity(observed.values, targets, seed, TREES // 4)[0].relevance)
    observed = observe(scenario, steps, limit, stop_at_failure=False)
    tail_times = np.full((len(_TAIL_TIMES), len(scenario.solvers)), np.inf)
    tail_times[:, backups[0]] = _TAIL_TIMES
    selector = NeighbourSelector(
        similarities={"": fit_similarity(observed.values, targets, seed)[0]},
        constants=Constants(),
        cutoff=np.array([scenario.cutoff]),
        times=np.ascontiguousarray(np.vstack([scenario.solve_time / scenario.cutoff, tail_times]).T, np.float32),
        tail_weights=_tail_weights(scenario, backups[0]),
        log_times=np.ascontiguousarray(log_times.T, np.float32),
        satisfiable=np.where(scenario.answers == "", np.nan, scenario.answers == "SAT").astype(np.float32),
    )
    names = tuple(scenario.solver_names[solver] for solver in backups)
    return Portfolio(
        scenario.cutoff,
        scenario.solvers,
        choose_presolvers(scenario, observed, backups[0]),
        steps,
        limit,
        names,
        selector,
        load_rates(scenario),
    )


def _targets(log_times: Array) -> Array:
    """Log time, penalised time, and regret against the best solver, with equal say."""
    penalised = 10**log_times
    views = (log_times, penalised, penalised - penalised.min(1, keepdims=True))
    # A constant one is left at 0: scaled up, its rounding errors would steer the forest.
    return np.hstack([view / spread if (spread := np.sqrt(view.var(0).sum())) > 1e-9 else 0 * view for view in views])


def _tail_weights(scenario: Scenario, best: int) -> Array:
    """Where nobody succeeded, the best solver is taken to go on finishing at the rate that it showed before.

    That rate is a Pareto tail, fitted to its last two decades of time with each run's own cap. Adaptive caps flatter
    whoever was lucky, since the others count as never finishing. So where runs were capped and the best solver kept
    up with the winner, it gets such a tail too, for that formula's harder siblings.
    """
    seconds = np.where(scenario.solved, scenario.runtime, scenario.unsolved_within)[:, best] / scenario.cutoff
    start = np.quantile(seconds, 0.9) / 100 + SHORTEST_TIME
    finished = np.count_nonzero(scenario.solved[:, best] & (seconds > start))
    rate = (finished + 1) / (np.log(np.maximum(seconds / start, 1)).sum() + 5)
    caps = np.append(np.maximum(seconds, SHORTEST_TIME), _TAIL_TIMES[0])
    unfinished = np.minimum(caps[:, None] / _TAIL_TIMES, 1) ** rate
    times = np.clip(scenario.solve_time / scenario.cutoff, _TRIVIAL_SHARE / 2, 1e9)
    was_capped = (~scenario.solved & (scenario.unsolved_within < scenario.cutoff / 2)).any(1)
    kept_up = np.where(scenario.solved.any(1), was_capped * times.min(1) / (times[:, best] + _TRIVIAL_SHARE), 1)
    return np.asarray(-np.diff(unfinished, prepend=1) * np.append(kept_up, 1)[:, None], np.float32)
