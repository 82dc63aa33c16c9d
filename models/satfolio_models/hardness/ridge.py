"""Ridge regression, and forward selection of its terms by leave-one-out cross-validation.

Products of features let a linear model fit curved runtimes, but there are too many of them for the formulas at hand.
Forward selection adds one term at a time: the one that lowers the cross-validated error most.
"""

import itertools

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.hardness.model import expand

PENALTY = 1e-3
MOST_FEATURES = 20
MOST_TERMS = 40
_SMALLEST_GAIN = 0.001
"""A term must lower the error by this fraction. Among hundreds of candidates, one always gains a little by luck."""


def ridge_operator(design: Array) -> Array:
    """The matrix that turns targets into weights, so that refitting to new targets is one product."""
    return np.linalg.solve(design.T @ design + PENALTY * np.eye(design.shape[1]), design.T)


def forward_select(candidates: Array, targets: Array, most: int, smallest_gain: float) -> list[int]:
    """The chosen columns in order, from column 0 on. They minimise the error summed over all columns of `targets`.

    Adding a column changes the hat matrix H by rank one. So residuals, leverages and the part of each
    candidate that H leaves unexplained are updated for all candidates at once, and nothing is refitted.
    """
    unexplained, residuals, slack = candidates.copy(), targets.astype(float), np.ones(len(targets))
    chosen: list[int] = []
    error = np.inf
    while len(chosen) < min(most, candidates.shape[1]):
        norms = np.einsum("ij,ij->j", candidates, unexplained) + PENALTY
        slopes, squared = residuals.T @ candidates / norms, np.square(unexplained)
        new_squares = squared * np.square(slopes).sum(0) - 2 * unexplained * (residuals @ slopes)
        new_squares += np.square(residuals).sum(1, keepdims=True)
        new_slack = slack[:, None] - squared / norms  # Slack is 1 - leverage.
        errors = (np.abs(new_squares) / np.square(np.maximum(new_slack, 1e-12))).sum(0)
        errors[chosen] = np.inf
        best = int(errors.argmin()) if chosen else 0
        if errors[best] >= error * (1 - smallest_gain):
            break
        chosen.append(best)
        error, slack = errors[best], new_slack[:, best]
        residuals -= np.outer(unexplained[:, best], slopes[:, best])
        unexplained -= np.outer(unexplained[:, best], unexplained[:, best] @ candidates / norms[best])
    return chosen


def select_terms(scaled: Array, targets: Array) -> Array:
    """Select features, add their products, and select again."""
    features = forward_select(scaled, targets, MOST_FEATURES + 1, smallest_gain=0.0)
    products = np.array(list(itertools.combinations_with_replacement(features, 2)), np.int32)
    return np.asarray(products[forward_select(expand(scaled, products), targets, MOST_TERMS, _SMALLEST_GAIN)])
