"""Trains the default selector, with one configuration for all scenarios."""

from collections.abc import Sequence

import numpy as np

from satfolio_models.basics import Array, FeatureStep
from satfolio_models.constants import Constants
from satfolio_models.errors import DataError
from satfolio_models.portfolio import Portfolio
from satfolio_models.selectors.neighbours import EARLY, SHORTEST_TIME, NeighbourSelector
from satfolio_models.tables.scenario import PENALTY, RunStatus, Scenario
from satfolio_models.training.backups import rank_backups
from satfolio_models.training.late_steps import defer_steps
from satfolio_models.training.presolvers import choose_presolvers
from satfolio_models.training.rates import known_work, load_rates
from satfolio_models.training.similarity import TREES, fit_similarity
from satfolio_models.training.steps import FEATURE_LIMIT_SHARE, Observed, choose_steps, observe, worthwhile_steps

_TAIL_TIMES = np.geomspace(1e-3, 1, 10)
_TRIVIAL_SHARE = 2e-3
"""Of the cutoff. A quicker win says little about harder formulas."""
_TIMES_THE_CAP = 1.5
_LUCKY_WINNERS = 0.2
"""The share of the wins under adaptive caps that are taken to be luck."""
_SIBLING_SHARES = (0.3, 0.9)
_GRACE_UNDER_CAPS = 0.07
_WORST_LOG_RATIO = 0.8
"""A member that takes six times as long as the quickest has lost, and it matters little by how much."""


def train(scenario: Scenario, seed: int = 0) -> Portfolio:
    steps, limit = choose_steps(scenario), FEATURE_LIMIT_SHARE * scenario.cutoff
    if scenario.solved.any(1).sum() < 2 or not len(scenario.columns_of(steps)):
        raise DataError("training needs at least two solved formulas, and a feature")

    def observed(chosen: Sequence[FeatureStep]) -> Observed:
        return observe(scenario, chosen, limit, stop_at_failure=False)

    backups, log_times = rank_backups(scenario, np.zeros(len(scenario), bool)), _log_times(scenario)
    targets, constants, rates = _targets(log_times), _constants(scenario), load_rates(scenario)
    relevance = fit_similarity(observed(steps).values, targets, seed, TREES // 4).relevance
    steps, late_steps = defer_steps(scenario, worthwhile_steps(scenario, steps, relevance))
    early = steps[: len(steps) - late_steps.count]
    stages = {"": steps, EARLY: early} if late_steps.count else {"": steps}
    tail_times = np.full((len(_TAIL_TIMES), len(scenario.solvers)), np.inf)
    tail_times[:, backups[0]] = _TAIL_TIMES
    selector = NeighbourSelector(
        similarities={prefix: fit_similarity(observed(own).values, targets, seed) for prefix, own in stages.items()},
        constants=constants,
        cutoff=np.array([scenario.cutoff]),
        times=np.ascontiguousarray(
            np.vstack([_times(scenario, backups[0]) / scenario.cutoff, tail_times]).T, np.float32
        ),
        tail_weights=_tail_weights(scenario, backups[0]),
        log_times=np.ascontiguousarray(log_times.T, np.float32),
        satisfiable=np.where(scenario.answers == "", np.nan, scenario.answers == "SAT").astype(np.float32),
    )
    return Portfolio(
        cutoff=scenario.cutoff,
        solvers=scenario.solvers,
        presolvers=choose_presolvers(scenario, observed(early), rates),
        steps=steps,
        feature_seconds=limit,
        backups=tuple(scenario.solver_names[solver] for solver in backups),
        selector=selector,
        load_rates=rates,
        known_work=known_work(scenario, early),
        late_steps=late_steps,
        constants=constants,
    )


def _constants(scenario: Scenario) -> Constants:
    """Adaptive caps hide how members do on long runs, so there is then more hedging against those."""
    capped_share = np.mean(_is_capped(scenario).any(1))
    return Constants(
        sibling_share=round(float(np.interp(capped_share, (0, 1), _SIBLING_SHARES)), 2),
        backup_grace=_GRACE_UNDER_CAPS if capped_share > 0.5 else 1,
    )


def _is_capped(scenario: Scenario) -> Array:
    return np.asarray((scenario.run_status == RunStatus.TIMEOUT) & (scenario.unsolved_within < scenario.cutoff))


def _times(scenario: Scenario, best: int) -> Array:
    """Infinite where a run failed, but with estimates for the adaptively capped runs of the single best solver's peers.

    A peer is a complete member that usually beats that solver where the two can be compared. If its capped runs counted
    as never finishing, schedules would hedge among many such members, though any one of them would do.
    """
    times, reference = scenario.solve_time, scenario.solve_time[:, [best]]
    is_capped = _is_capped(scenario)
    is_compared = (scenario.solved | (is_capped & (scenario.runtime >= reference))) & np.isfinite(reference)
    is_compared &= reference > _TRIVIAL_SHARE * scenario.cutoff
    is_peer = 2 * (is_compared & (times <= reference)).sum(0) > is_compared.sum(0)
    is_peer &= [member.complete for member in scenario.solvers]
    return np.where(is_capped & is_peer, np.maximum(_TIMES_THE_CAP * scenario.runtime, reference), times)


def _log_times(scenario: Scenario) -> Array:
    """In cutoffs. A censored run counts ten times its own cap, as PAR10 would have it, and one never made the most."""
    bounds = np.where(scenario.unsolved_within > 0, scenario.unsolved_within, scenario.cutoff)
    seconds = np.where(scenario.solved, scenario.runtime, PENALTY * bounds)
    return np.log10(np.maximum(seconds / scenario.cutoff, SHORTEST_TIME))


def _targets(log_times: Array) -> Array:
    """What the forest predicts: log time, penalised time, and the regret against the quickest member in both.

    The regret in log time is the ratio of times. It has twice the say, as it alone tells quick formulas apart.
    """
    penalised = 10**log_times
    log_regret = np.minimum(log_times - log_times.min(1, keepdims=True), _WORST_LOG_RATIO)
    views = ((1, log_times), (1, penalised), (1, penalised - penalised.min(1, keepdims=True)), (2, log_regret))
    # A constant one is left at 0: scaled up, its rounding errors would steer the forest.
    return np.hstack(
        [say * view / spread if (spread := np.sqrt(view.var(0).sum())) > 1e-9 else 0 * view for say, view in views]
    )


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
    was_capped = _LUCKY_WINNERS * (~scenario.solved & (scenario.unsolved_within < scenario.cutoff / 2)).any(1)
    kept_up = np.where(scenario.solved.any(1), was_capped * times.min(1) / (times[:, best] + _TRIVIAL_SHARE), 1)
    return np.asarray(-np.diff(unfinished, prepend=1) * np.append(kept_up, 1)[:, None], np.float32)
