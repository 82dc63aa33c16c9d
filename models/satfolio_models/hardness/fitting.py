"""Fits hierarchical hardness models (Xu, Hoos and Leyton-Brown, 2007): experts by class, and their gates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.hardness.censoring import fit_censored
from satfolio_models.hardness.gate import fit_gate
from satfolio_models.hardness.model import HardnessModels, expand, gate_inputs
from satfolio_models.hardness.ridge import MOST_FEATURES, MOST_TERMS, forward_select, select_terms
from satfolio_models.tables.scenario import PENALTY, Scenario

_SHORTEST_SHARE = 1e-5
"""Of the cutoff. Runtimes of 0 occur, and differences this small are noise."""


@dataclass(frozen=True)
class LogRuntimes:
    """Decimal logarithms, by formula and solver."""

    observed: Array
    censored: Array
    known: Array
    ceiling: float

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        seconds = np.where(scenario.solved, scenario.runtime, scenario.unsolved_within)
        observed = np.log10(np.maximum(seconds, _SHORTEST_SHARE * scenario.cutoff))
        return cls(observed, ~scenario.solved, scenario.solved | (seconds > 0), np.log10(PENALTY * scenario.cutoff))


@dataclass(frozen=True)
class Expert:
    terms: Array
    weights: Array
    deviation: float


def fit_expert(scaled: Array, observed: Array, censored: Array, ceiling: float) -> Expert:
    """Terms are padded to `MOST_TERMS`, with weight 0."""
    if not len(observed):
        return Expert(np.zeros((MOST_TERMS, 2), np.int32), ceiling * np.eye(MOST_TERMS)[0], 1.0)
    # Bounds can be far below the truth, so terms are selected on a first estimate of the terminated runs.
    first = scaled[:, forward_select(scaled, observed, MOST_FEATURES + 1)]
    terms = select_terms(scaled, fit_censored(first, observed, censored, ceiling).targets)
    fit = fit_censored(expand(scaled, terms), observed, censored, ceiling)
    padding = MOST_TERMS - len(terms)
    return Expert(np.pad(terms, ((0, padding), (0, 0))), np.pad(fit.weights, (0, padding)), fit.deviation)


def fit_hardness(scaled: Array, runs: LogRuntimes, classes: Array, classifier: Array) -> HardnessModels:
    """`classes` numbers each formula's class, with -1 where it is not known."""
    count, inputs = classifier.shape[1], gate_inputs(scaled, classifier)
    terms, weights, gates = [], [], []
    for observed, censored, known in zip(runs.observed.T, runs.censored.T, runs.known.T, strict=True):
        members = [known & (classes == number) for number in range(count)]
        experts = [fit_expert(scaled[rows], observed[rows], censored[rows], runs.ceiling) for rows in members]
        means = np.column_stack([expand(scaled[known], expert.terms) @ expert.weights for expert in experts])
        deviations = np.array([expert.deviation for expert in experts])
        gates.append(fit_gate(inputs[known], means, deviations, observed[known], censored[known]))
        terms.append([expert.terms for expert in experts])
        weights.append([expert.weights for expert in experts])
    return HardnessModels(np.array(terms), np.array(weights), classifier, np.array(gates))
