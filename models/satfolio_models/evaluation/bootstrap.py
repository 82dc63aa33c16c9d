"""Confidence intervals for the mean difference between two methods' times on the same formulas."""

import numpy as np

from satfolio_models.basics import Array

CONFIDENCE = 0.95
FEWEST_FOR_INTERVAL = 10
_RESAMPLES = 4000


def paired_interval(differences: Array) -> tuple[float, float] | None:
    """By the percentile bootstrap, since timeouts make differences far from normal. None if there are too few."""
    if len(differences) < FEWEST_FOR_INTERVAL:
        return None
    random = np.random.default_rng(0)
    means = [random.choice(differences, len(differences)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)
