"""Sums up a distribution as its mean, coefficient of variation, minimum, maximum and entropy."""

import math

import numpy as np

from satfolio_server.jit.kernels import Array, kernel

FRACTION_BINS = 100


def of_counts(counts: Array) -> list[float]:
    return of_histogram(np.bincount(counts), 1.0)


def of_fractions(fractions: Array) -> list[float]:
    """Fractions are rounded down to hundredths first, which gives them an entropy."""
    bins = (fractions * FRACTION_BINS + 1e-9).astype(np.int64)
    return of_histogram(np.bincount(bins), 1 / FRACTION_BINS)


def of_histogram(histogram: Array, bin_width: float) -> list[float]:
    return list(_summarise(histogram, bin_width))


@kernel
def _summarise(histogram: Array, bin_width: float) -> tuple[float, float, float, float, float]:
    size, total, lowest, highest = 0, 0.0, len(histogram), 0
    for value in range(len(histogram)):
        if histogram[value]:
            size += histogram[value]
            total += histogram[value] * value
            lowest, highest = min(lowest, value), value
    if not total:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    mean, variance, entropy = total / size, 0.0, 0.0
    for value in range(lowest, highest + 1):
        if histogram[value]:
            share = histogram[value] / size
            variance += share * (value - mean) ** 2
            entropy -= share * math.log(share)
    return mean * bin_width, math.sqrt(variance) / mean, lowest * bin_width, highest * bin_width, entropy
