"""Chooses SATzilla's presolvers and its subset of solvers, by their score on validation data.

Presolvers run briefly before features are computed, so that easy formulas do not pay for those. The subset is the
solvers that the selector may pick. Leaving a solver out pays if it is picked by mistake more than it helps.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from satfolio_models.tables.scenario import PENALTY
from satfolio_models.training.validation import Choices, Validation

MOST_PRESOLVERS = 3
PRESOLVER_SHARES = (0.001, 0.01, 0.04, 0.1)
"""The lengths that a presolver's slice may have, as fractions of the cutoff."""
LARGEST_EXHAUSTIVE = 12
_LEAST_GAIN_IN_FORMULAS = 1.2
"""A solver is dropped only if that gains as much as solving this many more formulas. Smaller gains are noise."""


def choose_presolvers(validation: Validation, choices: Choices) -> Choices:
    """Replace one presolver at a time with the best, or with none, until nothing improves."""
    scenario = validation.scenario
    slices = [(s, share * scenario.cutoff) for s in range(len(scenario.solvers)) for share in PRESOLVER_SHARES]

    def neighbours(current: Choices) -> Iterator[Choices]:
        kept_sets = {current.presolvers[:i] + current.presolvers[i + 1 :] for i in range(MOST_PRESOLVERS)}
        for kept in sorted(kept_sets):
            yield replace(current, presolvers=kept)
            for added in slices:
                if all(added[0] != solver for solver, _ in kept):
                    yield replace(current, presolvers=tuple(sorted((*kept, added), key=lambda run: run[1])))

    while (best := min([choices, *neighbours(choices)], key=validation.score)) != choices:
        choices = best
    return choices


def choose_subset(validation: Validation, choices: Choices, seed: int = 0) -> Choices:
    """Exhaustively for few solvers, and else by adding or dropping one at a time from several starts."""
    scenario, solvers = validation.scenario, range(len(validation.scenario.solvers))
    least_gain = _LEAST_GAIN_IN_FORMULAS * PENALTY * scenario.cutoff / len(scenario)

    def score(subset: frozenset[int]) -> float:
        return validation.score(replace(choices, subset=subset)) - len(subset) * least_gain if subset else np.inf

    def descend(subset: frozenset[int]) -> frozenset[int]:
        while (best := min([subset, *(subset ^ {solver} for solver in solvers)], key=score)) != subset:
            subset = best
        return subset

    if len(solvers) <= LARGEST_EXHAUSTIVE:
        subsets = [frozenset(s) for size in reversed(solvers) for s in itertools.combinations(solvers, size + 1)]
    else:
        halves = np.random.default_rng(seed).random((2, len(solvers))) < 0.5
        starts = [solvers, choices.backups[:1], *(np.flatnonzero(half).tolist() for half in halves)]
        subsets = [descend(frozenset(start)) for start in starts]
    return replace(choices, subset=min(subsets, key=score))
