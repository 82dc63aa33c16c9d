"""Fits hierarchical hardness models (Xu, Hoos and Leyton-Brown, 2007).

Runtime depends on the features quite differently for satisfiable and unsatisfiable formulas, so a model for one class
is simpler and more accurate than a model for all. Each solver gets a ridge regression on log runtime for each class,
called an expert. A gate then weighs the experts' predictions for a formula whose class is unknown.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.hardness.censoring import CensoredFit, fit_censored
from satfolio_models.hardness.gate import fit_gate
from satfolio_models.hardness.model import HardnessModels, expand, gate_inputs
from satfolio_models.hardness.ridge import MOST_FEATURES, MOST_TERMS, forward_select, select_terms
from satfolio_models.tables.scenario import PENALTY, Scenario

_SHORTEST_SHARE = 1e-5
"""Runtimes are raised to this fraction of the cutoff. A time of 0 has no logarithm, and such differences are noise."""
_BAG_SHARE = 0.7
_SHARED_DISCOUNT = 0.9
"""When selecting terms, this fraction of a formula's mean log runtime is subtracted, as it does not rank solvers."""


@dataclass(frozen=True)
class LogRuntimes:
    """Base-10 logarithms of runtimes, by formula and solver. `known` is false where there is not even a lower bound."""

    observed: Array
    censored: Array
    known: Array
    ceiling: float

    @classmethod
    def of(cls, scenario: Scenario, shortest_share: float = _SHORTEST_SHARE) -> Self:
        seconds = np.where(scenario.solved, scenario.runtime, scenario.unsolved_within)
        observed = np.log10(np.maximum(seconds, shortest_share * scenario.cutoff))
        return cls(observed, ~scenario.solved, scenario.solved | (seconds > 0), np.log10(PENALTY * scenario.cutoff))

    def rows(self, chosen: Array) -> Self:
        return replace(self, observed=self.observed[chosen], censored=self.censored[chosen], known=self.known[chosen])


@dataclass(frozen=True)
class Experts:
    """One class's models. Terms are padded to `MOST_TERMS`, with weight 0."""

    terms: Array
    weights: Array
    """By solver and term."""
    deviations: Array


def fit_experts(scaled: Array, runs: LogRuntimes) -> Experts:
    """All solvers get the same terms. Their errors are then alike, and largely cancel when they are ranked."""
    # A censored run's bound can be far below its runtime, so a first model imputes those before terms are selected.
    first = scaled[:, forward_select(scaled, runs.observed, MOST_FEATURES + 1, smallest_gain=0.0)]
    estimates = np.full(runs.observed.shape, runs.ceiling)
    for solver, fit in enumerate(_fit_each_solver(first, runs)):
        estimates[runs.known[:, solver], solver] = fit.targets
    terms = select_terms(scaled, estimates - _SHARED_DISCOUNT * estimates.mean(1, keepdims=True))
    fits, padding = _fit_each_solver(expand(scaled, terms), runs), ((0, MOST_TERMS - len(terms)), (0, 0))
    weights = np.pad(np.column_stack([fit.weights for fit in fits]), padding).T
    return Experts(np.pad(terms, padding), weights, np.array([fit.deviation for fit in fits]))


def fit_averaged_experts(scaled: Array, runs: LogRuntimes, bags: int) -> Experts:
    """Bagging: average the models of random subsets of the formulas.

    Which terms get selected is partly luck, so the average predicts more steadily. It is still one linear model.
    """
    if bags == 1:
        return fit_experts(scaled, runs)
    random = np.random.default_rng(0)
    subsets = (random.permutation(len(scaled)) < _BAG_SHARE * len(scaled) for _ in range(bags))
    parts = [fit_experts(scaled[rows], runs.rows(rows)) for rows in subsets]
    weights, deviations = np.hstack([p.weights for p in parts]) / bags, np.mean([p.deviations for p in parts], axis=0)
    return Experts(np.vstack([p.terms for p in parts]), weights, deviations)


def _fit_each_solver(design: Array, runs: LogRuntimes) -> list[CensoredFit]:
    never_run = CensoredFit(runs.ceiling * np.eye(design.shape[1])[0], 1.0, np.zeros(0))
    return [
        fit_censored(design[known], observed[known], censored[known], runs.ceiling) if known.any() else never_run
        for observed, censored, known in zip(runs.observed.T, runs.censored.T, runs.known.T, strict=True)
    ]


def fit_hardness(scaled: Array, runs: LogRuntimes, classes: Array, classifier: Array, bags: int = 1) -> HardnessModels:
    """`classes` numbers each formula's class, with -1 where it is not known."""
    class_rows = (classes == number for number in range(classifier.shape[1]))
    experts = [fit_averaged_experts(scaled[rows], runs.rows(rows), bags) for rows in class_rows]
    terms, weights = np.array([e.terms for e in experts]), np.stack([e.weights for e in experts], axis=1)
    ungated = HardnessModels(terms, weights, classifier, np.zeros(0))
    inputs, means = gate_inputs(scaled, classifier), ungated.predict_by_class(scaled)
    deviations = np.column_stack([e.deviations for e in experts])
    gates = [
        fit_gate(inputs[known], means[known, s], deviations[s], runs.observed[known, s], runs.censored[known, s])
        for s, known in enumerate(runs.known.T)
    ]
    return replace(ungated, gates=np.array(gates))
