"""How like each training formula a new one is: shared leaves in a forest, and closeness in feature ranks.

The forest was grown to predict runtimes, so it ignores features that do not matter. Plain distance
makes up for its coarse leaves where formulas have near copies.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.constants import Constants

_LEVELS_BETWEEN_CHECKS = 6


def to_ranks(quantiles: Array, values: Array) -> Array:
    """From 0 to 1, ties in the middle; -1/2 for a missing value. `quantiles` is by quantile and feature."""
    ranks = (np.sign(values[..., None, :] - quantiles).mean(-2) + 1) / 2
    return np.asarray(np.where(np.isnan(ranks), -0.5, ranks), np.float32)


@dataclass(frozen=True)
class InstanceSimilarity:
    quantiles: Array
    ranks: Array
    """Of the training formulas."""
    relevance: Array
    """Each feature's importance in the forest."""
    roots: Array
    split_feature: Array
    split_value: Array
    children: Array
    """Two for each node, side by side. A leaf's are itself."""
    members: Array
    """The training formulas of each leaf, one leaf after another."""
    member_starts: Array
    usual_distance: Array
    """Nine in ten training formulas have another one within this distance."""

    def leaves_of(self, ranks: Array) -> Array:
        nodes, (features, children) = self.roots, self._indices
        for _ in range(len(features)):
            for _ in range(_LEVELS_BETWEEN_CHECKS):
                before = nodes
                nodes = children[nodes + nodes + (ranks[features[nodes]] > self.split_value[nodes])]
            if (nodes == before).all():
                break
        return nodes

    def shared_leaves(self, ranks: Array) -> Array:
        """The weights by which the forest's prediction averages the training formulas."""
        leaves = self.leaves_of(ranks)
        starts = self.member_starts.take(leaves)
        sizes = self.member_starts.take(leaves + 1) - starts
        ends = sizes.cumsum()
        rows = self.members.take(np.arange(ends[-1]) + (starts + sizes - ends).repeat(sizes))
        return np.bincount(rows, (1 / len(leaves) / sizes).repeat(sizes), len(self.ranks))

    def distances(self, ranks: Array) -> Array:
        emphasis, weighted, squares = self._metric
        return np.asarray(np.sqrt((squares - 2 * (weighted @ ranks) + emphasis @ np.square(ranks)) / emphasis.sum()))

    def weigh(self, values: Array, constants: Constants) -> tuple[Array, float]:
        """The training formulas' weights, which sum to 1, and the novelty: from 0 among them to 1 far from all."""
        ranks = to_ranks(self.quantiles, values)
        weights, distances = constants.forest_share * self.shared_leaves(ranks), self.distances(ranks)
        last = min(constants.nearest, len(distances)) - 1
        nearest = np.flatnonzero(distances <= np.partition(distances, last)[last])
        closeness = 1 / (distances[nearest] + self.usual_distance[0] / 10)
        weights[nearest] += (1 - constants.forest_share) * closeness / closeness.sum()
        excess = max(0.0, float(distances[nearest].min() / self.usual_distance[0]) - 1)
        return weights, 1 - 1 / (1 + (excess / constants.half_novelty) ** 2)

    @cached_property
    def _indices(self) -> tuple[Array, Array]:
        """Stored narrow, but numpy would widen them at every use."""
        return self.split_feature.astype(np.intp), self.children.astype(np.intp)

    @cached_property
    def _metric(self) -> tuple[Array, Array, Array]:
        """Half by relevance and half even. With whole numbers here and ranks on a binary grid, every sum is
        exact, so all processors agree on who is nearest."""
        emphasis = np.ceil(4096 * (self.relevance + 1 / len(self.relevance)))
        return emphasis, self.ranks * emphasis, np.square(self.ranks) @ emphasis
