"""Every number that shapes a schedule, beyond what training learns.

A bundle stores them all, so it keeps the plans that it was scored with when a later release prefers other values.
"""

from dataclasses import dataclass, field, fields
from typing import Any

from satfolio_models.errors import DataError


def _constant(default: float, lowest: float, highest: float) -> Any:
    return field(default=default, metadata={"range": (lowest, highest)})


@dataclass(frozen=True)
class Constants:
    # The policy.
    presolver_share: float = _constant(0.1, 0, 1)
    """The most of a request's timeout that one presolver gets."""
    feature_share: float = _constant(0.25, 0, 1)
    """The most of the timeout that all features get."""
    feature_loads: float = _constant(5, 0, 1000)
    """The features' time grows by this many times what the backup needs to load the formula."""
    rival_share: float = _constant(1 / 16, 0, 1)
    """Past the cutoff, a second complete member gets this much of the backup's time."""
    backup_share: float = _constant(0.3, 0.01, 1)
    """The least that the backup gets of the time after `backup_grace`, which is in cutoffs."""
    backup_grace: float = _constant(1, 1e-3, 1e6)

    # Weighing the training formulas.
    nearest: int = _constant(8, 1, 1000)
    """So many nearest neighbours share the weight that the forest leaves."""
    forest_share: float = _constant(0.6, 0, 1)
    uniform_share: float = _constant(0.03, 0, 1)
    """This much of the weight is spread evenly over all training formulas."""
    half_novelty: float = _constant(6, 1e-3, 1e3)
    """A formula is half novel when its nearest neighbour is 1 plus this many times as far as is usual in training."""
    siblings: int = _constant(32, 0, 1000)
    """So many of the nearest formulas also stand for harder formulas of their kind."""
    sibling_ratio: float = _constant(4, 1, 100)
    """Each sibling takes every member this many times as long as the one before."""
    sibling_share: float = _constant(0.3, 0, 1)
    """Its weight, as a share of the one before."""

    # Scheduling.
    sharpness: float = _constant(2.5, 0.5, 5)
    """The shape of the log-logistic distribution around a neighbour's runtimes. Higher trusts them more."""
    incomplete_share: float = _constant(0.8, 0, 1)
    """The most of the time that incomplete solvers get together."""
    shortest_plan: float = _constant(0.005, 1e-4, 1)
    """With less than this share of the time left, the selector leaves it to the backup."""
    most_candidates: int = _constant(8, 1, 64)
    most_neighbours: int = _constant(200, 1, 10_000)
    most_moves: int = _constant(5, 0, 100)
    smallest_gain: float = _constant(0.015, 0, 1)
    """Moving time to another member must cut the chance of no answer by this share. Less is mostly noise."""
    trial_share: float = _constant(0.02, 0, 1)
    """Any candidate may get this much of the time for the sake of a quick answer, even without an allotment."""
    switch_share: float = _constant(6e-4, 1e-9, 1)
    """What starting a slice costs, as a share of the cutoff."""
    slice_ratio: float = _constant(3, 1.1, 10)
    """The lengths that are tried for a slice fall by this factor."""
    slice_lengths: int = _constant(9, 1, 64)

    def check(self) -> None:
        for constant in fields(self):
            value, (lowest, highest) = getattr(self, constant.name), constant.metadata["range"]
            if not lowest <= value <= highest or (constant.type is int and type(value) is not int):
                raise DataError(f"its constant {constant.name} is out of range")
