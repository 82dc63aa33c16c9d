"""Predicts each solver's log runtime from a formula's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from satfolio_models.basics import Array

_MOST_DEVIATIONS = 4.0
"""Features are clipped at this many standard deviations, since products of outliers would give wild predictions."""


def _signed_log(values: Array) -> Array:
    """Features are put on a log scale, since counts span many orders of magnitude. Infinite values become missing."""
    return np.where(np.isfinite(values), np.sign(values) * np.log1p(np.abs(values)), np.nan)


@dataclass(frozen=True)
class Scaler:
    """Standardises, fills gaps with the mean, and keeps new formulas within the range seen in training."""

    mean: Array
    deviation: Array
    lowest: Array
    highest: Array

    @classmethod
    def fit(cls, values: Array) -> Self:
        known = np.ma.masked_invalid(_signed_log(values))
        mean, deviation = known.mean(0).filled(0.0), known.std(0).filled(0.0)
        deviation = np.where(deviation > 1e-9, deviation, np.inf)
        scaled = ((known.filled(np.nan) - mean) / deviation).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return cls(mean, deviation, np.fmin.reduce(scaled, initial=0.0), np.fmax.reduce(scaled, initial=0.0))

    def scale(self, values: Array) -> Array:
        """Column 0 of the result is the constant 1."""
        scaled = np.nan_to_num((_signed_log(values) - self.mean) / self.deviation).clip(self.lowest, self.highest)
        return np.column_stack([np.ones(len(values)), scaled])


def expand(scaled: Array, terms: Array) -> Array:
    """Each term is a pair of columns to multiply. (0, 0) is the intercept, and (0, j) is column j."""
    return np.asarray(scaled[:, terms[..., 0]] * scaled[:, terms[..., 1]])


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))


def gate_inputs(scaled: Array, classifier: Array) -> Array:
    """The features, then the classifier's log probabilities."""
    return np.column_stack([scaled, log_softmax(scaled @ classifier)])


@dataclass(frozen=True)
class HardnessModels:
    """Each solver has one linear model (an expert) for each class, and a softmax gate that weighs them.

    With a single class, this is a plain, non-hierarchical model.
    """

    terms: Array
    """By class and term."""
    weights: Array
    """By solver, class and term."""
    classifier: Array
    """By feature and class."""
    gates: Array
    """By solver, gate input and class."""

    def class_probabilities(self, scaled: Array) -> Array:
        return np.exp(log_softmax(scaled @ self.classifier))

    def predict_by_class(self, scaled: Array) -> Array:
        """Decimal logarithms of seconds, by formula, solver and class."""
        return np.asarray(np.einsum("nct,sct->nsc", expand(scaled, self.terms), self.weights))

    def predict(self, scaled: Array) -> Array:
        mixture = np.exp(log_softmax(gate_inputs(scaled, self.classifier) @ self.gates)).transpose(1, 0, 2)
        return np.asarray((mixture * self.predict_by_class(scaled)).sum(-1))

    def importances(self) -> Array:
        """For each feature, the size of the weights on its terms."""
        sizes = np.abs(self.weights).sum(0).repeat(2).ravel()
        return np.bincount(self.terms.ravel(), sizes, minlength=len(self.classifier))[1:]
