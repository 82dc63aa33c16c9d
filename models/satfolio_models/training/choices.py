"""Chooses the presolvers, the backup solver and the solver subset on validation data."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.validation import Choices, Validation

MOST_PRESOLVERS = 2
PRESOLVER_SHARES = (0.0005, 0.002, 0.01, 0.03, 0.1)
"""Of the cutoff."""
LARGEST_EXHAUSTIVE = 12
FEWEST_FOR_BACKUP = 10


def rank_solvers(scenario: Scenario) -> list[int]:
    """Best first, over all formulas."""
    if not any(solver.complete for solver in scenario.solvers):
        raise DataError("the scenario has no complete solver")
    return [int(s) for s in np.argsort(scenario.penalised(scenario.solve_time).mean(0), kind="stable")]


def choose_backup(scenario: Scenario, needs_backup: Array) -> int:
    """The best complete solver where the features fail or, with too few such formulas, overall."""
    rows = needs_backup & scenario.solved.any(1)
    evidence = scenario.rows(rows) if rows.sum() >= FEWEST_FOR_BACKUP else scenario
    return next(solver for solver in rank_solvers(evidence) if scenario.solvers[solver].complete)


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
    solvers = range(len(validation.scenario.solvers))

    def score(subset: frozenset[int]) -> float:
        return validation.score(replace(choices, subset=subset)) if subset else np.inf

    def descend(subset: frozenset[int]) -> frozenset[int]:
        while (best := min([subset, *(subset ^ {solver} for solver in solvers)], key=score)) != subset:
            subset = best
        return subset

    if len(solvers) <= LARGEST_EXHAUSTIVE:
        # Of equally good subsets the largest wins, since it has more to fall back on.
        subsets = [frozenset(s) for size in reversed(solvers) for s in itertools.combinations(solvers, size + 1)]
    else:
        halves = np.random.default_rng(seed).random((2, len(solvers))) < 0.5
        starts = [solvers, [choices.backup], *(np.flatnonzero(half).tolist() for half in halves)]
        subsets = [descend(frozenset(start)) for start in starts]
    return replace(choices, subset=min(subsets, key=score))
