"""Fits the gate of a mixture of experts: a softmax that weighs each class's runtime model for a given formula.

The classifier's probabilities would be the obvious weights, but the expert of the likeliest class need not predict
best, and the wrong expert can be far off. So the gate starts from the classifier, and expectation maximisation (EM)
then fits it to the observed runtimes. The experts stay fixed.
"""

import numpy as np
from scipy import special

from satfolio_models.basics import Array
from satfolio_models.hardness.model import log_softmax

ROUNDS = 30
_RIDGE_PENALTY = 20.0
"""Penalises the squared distance from the starting gate, which copies the classifier."""


def log_likelihoods(means: Array, deviations: Array, observed: Array, censored: Array) -> Array:
    """By formula and expert, up to a constant. A censored run says only that the runtime is above its bound."""
    standardised = (observed[:, None] - means) / deviations
    densities = -(standardised**2) / 2 - np.log(deviations)
    return np.asarray(np.where(censored[:, None], special.log_ndtr(-standardised), densities))


def fit_gate(
    inputs: Array, means: Array, deviations: Array, observed: Array, censored: Array, rounds: int = ROUNDS
) -> Array:
    """Weights by input and expert. The last inputs are the classifier's log probabilities."""
    experts, width = means.shape[1], inputs.shape[1]
    start = np.eye(width, experts, k=experts - width)
    if experts == 1:
        return start
    likelihoods, gate = log_likelihoods(means, deviations, observed, censored), start.copy()
    # Böhning's fixed bound on the softmax's Hessian gives an M step that never gets worse, and needs only one inverse.
    step = np.linalg.inv(inputs.T @ inputs / 2 + _RIDGE_PENALTY * np.eye(width))
    for _ in range(rounds):
        log_mixture = log_softmax(inputs @ gate)
        responsibilities = np.exp(log_softmax(log_mixture + likelihoods))
        gate += step @ (inputs.T @ (responsibilities - np.exp(log_mixture)) - _RIDGE_PENALTY * (gate - start))
    return gate
