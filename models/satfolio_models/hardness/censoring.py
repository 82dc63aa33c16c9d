"""Regression with censored runs (Schmee and Hahn, 1979).

A censored run was stopped before it finished, so its time is only a lower bound. Dropping it, or taking the bound as
its runtime, would make a solver look faster than it is. Instead, its runtime is imputed as the mean of the model's
normal distribution, truncated below at the bound. The model is refitted to the imputed values, and this repeats until
they settle. The residual variance includes the variance of each truncated distribution; otherwise it would be
underestimated.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from satfolio_models.basics import Array
from satfolio_models.hardness.ridge import ridge_operator

_MOST_ROUNDS = 50
_TOLERANCE = 1e-3
_SMALLEST_DEVIATION = 0.05


@dataclass(frozen=True)
class CensoredFit:
    weights: Array
    deviation: float
    targets: Array
    """The observed values, with imputed ones for the censored runs."""


def fit_censored(design: Array, observed: Array, censored: Array, ceiling: float = np.inf) -> CensoredFit:
    """`ceiling` caps the imputed values, which would grow without end where a solver never finishes."""
    operator, targets, bounds = ridge_operator(design), observed.astype(float), observed[censored]
    hidden_variance = 0.0
    for _ in range(_MOST_ROUNDS):
        weights = operator @ targets
        predicted = design @ weights
        variance = (np.square(targets - predicted).sum() + hidden_variance) / len(targets)
        deviation = max(float(np.sqrt(variance)), _SMALLEST_DEVIATION)
        standardised = (bounds - predicted[censored]) / deviation
        hazard = np.sqrt(2 / np.pi) / special.erfcx(standardised / np.sqrt(2))
        estimates = np.minimum(predicted[censored] + deviation * hazard, ceiling)
        shares = (1 + standardised * hazard - hazard**2).clip(0, 1)
        hidden_variance = deviation**2 * shares[estimates < ceiling].sum()
        change = np.abs(estimates - targets[censored]).max(initial=0.0)
        targets[censored] = estimates
        if change < _TOLERANCE:
            break
    return CensoredFit(weights, deviation, targets)
