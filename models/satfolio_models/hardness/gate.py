"""Fits the softmax gate of a mixture of fixed experts by EM, starting from the classifier.

The gate learns which expert to trust, which need not be that of the likeliest class.
"""

import numpy as np
from scipy import special

from satfolio_models.basics import Array
from satfolio_models.hardness.model import log_softmax

ROUNDS = 30
_PULL = 20.0
"""A ridge penalty on moving away from the classifier."""


def log_likelihoods(means: Array, deviations: Array, observed: Array, censored: Array) -> Array:
    """By formula and expert, up to a constant. A terminated run says only that the time is above its bound."""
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
    # Böhning's bound on the softmax's curvature gives an M step that always improves, with one inverse for all.
    step = np.linalg.inv(inputs.T @ inputs / 2 + _PULL * np.eye(width))
    for _ in range(rounds):
        trust = log_softmax(inputs @ gate)
        responsibilities = np.exp(log_softmax(trust + likelihoods))
        gate += step @ (inputs.T @ (responsibilities - np.exp(trust)) - _PULL * (gate - start))
    return gate
