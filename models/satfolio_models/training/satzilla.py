"""SATzilla's offline phase (Xu, Hutter, Hoos and Leyton-Brown, 2008)."""

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.hardness.fitting import LogRuntimes, fit_hardness
from satfolio_models.hardness.model import Scaler
from satfolio_models.portfolio import Portfolio
from satfolio_models.selectors.satzilla import SatzillaSelector
from satfolio_models.situation import Role, Run
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.choices import choose_backup, choose_presolvers, choose_subset, rank_solvers
from satfolio_models.training.steps import FEATURE_LIMIT_SHARE, choose_steps, observe
from satfolio_models.training.validation import Choices, Validation

_VALIDATION_FOLDS = 4


def train(scenario: Scenario, seed: int = 0) -> Portfolio:
    steps, limit = choose_steps(scenario), FEATURE_LIMIT_SHARE * scenario.cutoff
    observed = observe(scenario, steps, limit, stop_at_failure=True)
    usable = observed.complete & scenario.solved.any(1)
    if usable.sum() < 2:
        raise DataError("training needs at least two solved formulas with features")

    def fit(rows: Array, subset: Array) -> SatzillaSelector:
        scaler = Scaler.fit(observed.values[rows])
        models = fit_hardness(scaler.scale(observed.values[rows]), LogRuntimes.of(scenario.rows(rows)))
        return SatzillaSelector(scaler, models, subset)

    # Every formula serves as validation data, with predictions from models that did not see it.
    solvers, names = np.arange(len(scenario.solvers)), scenario.solver_names
    folds = np.empty(len(scenario), int)
    folds[np.lexsort((np.random.default_rng(seed).random(len(folds)), usable))] = (
        np.arange(len(folds)) % _VALIDATION_FOLDS
    )
    predictions = np.zeros(scenario.runtime.shape)
    for fold in np.unique(folds):
        predictions[folds == fold] = fit(usable & (folds != fold), solvers >= 0).log_seconds(
            observed.values[folds == fold]
        )
    validation = Validation(scenario, observed, predictions)

    backup = choose_backup(scenario, ~observed.complete & np.isinf(observed.solved_after))
    choices = choose_presolvers(validation, Choices((), backup, frozenset(solvers.tolist())))
    choices = choose_presolvers(validation, choose_subset(validation, choices, seed))
    return Portfolio(
        cutoff=scenario.cutoff,
        solvers=scenario.solvers,
        presolvers=tuple(Run(names[solver], until, Role.PRESOLVE) for solver, until in choices.presolvers),
        steps=steps,
        feature_seconds=limit,
        backups=tuple(names[solver] for solver in dict.fromkeys([backup, *rank_solvers(scenario)])),
        selector=fit(usable, np.isin(solvers, list(choices.subset))),
    )
