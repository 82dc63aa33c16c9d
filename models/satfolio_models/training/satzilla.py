"""Trains a SATzilla portfolio (Xu, Hutter, Hoos and Leyton-Brown, 2008).

SATzilla predicts each solver's runtime from a formula's features, and runs the one that is predicted to be fastest.
Training chooses the feature steps that are worth their cost, and cross-validates the hardness models. On those
predictions it chooses the presolvers and the subset of solvers. The final models are then fitted to all the data.
"""

from collections.abc import Sequence

import numpy as np

from satfolio_models.basics import Array, FeatureStep
from satfolio_models.errors import DataError
from satfolio_models.hardness.classifier import fit_classifier, number_classes
from satfolio_models.hardness.fitting import LogRuntimes, fit_hardness
from satfolio_models.hardness.model import Scaler
from satfolio_models.portfolio import Portfolio, Presolver
from satfolio_models.selectors.satzilla import SatzillaSelector
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.backups import rank_backups
from satfolio_models.training.choices import choose_presolvers, choose_subset
from satfolio_models.training.steps import FEATURE_LIMIT_SHARE, Observed, choose_steps, observe, worthwhile_steps
from satfolio_models.training.validation import Choices, Validation

_VALIDATION_FOLDS = 4
_BAGS = 12
_SHORTEST_SHARE = 0.04
"""Runtimes are raised to this fraction of the cutoff.

Differences below it hardly matter to the choice of a solver, but would dominate the errors in log time.
"""


def fit_selector(scenario: Scenario, values: Array, subset: Array, bags: int) -> SatzillaSelector:
    scaler, classes = Scaler.fit(values), number_classes(scenario.classes)
    scaled = scaler.scale(values)
    models = fit_hardness(
        scaled, LogRuntimes.of(scenario, _SHORTEST_SHARE), classes, fit_classifier(scaled, classes), bags
    )
    answers = [scenario.answers[(classes == number) & (scenario.answers != "")] for number in range(classes.max() + 1)]
    satisfiable = np.array([np.mean(known == "SAT") if len(known) else np.nan for known in answers])
    return SatzillaSelector(scaler, models, subset, satisfiable)


def train(scenario: Scenario, seed: int = 0) -> Portfolio:
    limit, solvers, names = (
        FEATURE_LIMIT_SHARE * scenario.cutoff,
        np.arange(len(scenario.solvers)),
        scenario.solver_names,
    )

    def usable_with(steps: Sequence[FeatureStep]) -> tuple[Observed, Array]:
        observed = observe(scenario, steps, limit, stop_at_failure=True)
        usable = observed.complete & scenario.solved.any(1)
        if usable.sum() < 2:
            raise DataError("training needs at least two solved formulas with features")
        return observed, usable

    def fit(rows: Array, subset: Array, bags: int = 1) -> SatzillaSelector:
        return fit_selector(scenario.rows(rows), observed.values[rows], subset, bags)

    observed, usable = usable_with(steps := tuple(step for step in choose_steps(scenario) if not step.form))
    if len(steps) > 1:
        importances = fit(usable, solvers >= 0).importances()
        observed, usable = usable_with(steps := worthwhile_steps(scenario, steps, importances))

    # Every formula serves as validation data, with predictions from models that did not see it.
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

    backups = rank_backups(scenario, ~observed.complete & np.isinf(observed.solved_after))
    choices = choose_presolvers(validation, Choices((), backups, frozenset(solvers.tolist())))
    choices = choose_presolvers(validation, choose_subset(validation, choices, seed))
    return Portfolio(
        cutoff=scenario.cutoff,
        solvers=scenario.solvers,
        presolvers=tuple(Presolver(names[solver], until) for solver, until in choices.presolvers),
        steps=steps,
        feature_seconds=limit,
        backups=tuple(names[solver] for solver in backups),
        selector=fit(usable, np.isin(solvers, list(choices.subset)), _BAGS),
        load_rates=(0.0,) * len(names),
    )
