"""Grows the forest that measures similarity, and flattens it into plain arrays."""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from satfolio_models.basics import Array
from satfolio_models.selectors.similarity import InstanceSimilarity, to_ranks

TREES = 160
_QUANTILES = 64
_DISTANCE_SAMPLE = 200


def grow_forest(ranks: Array, targets: Array, seed: int, trees: int = TREES) -> ExtraTreesRegressor:
    return ExtraTreesRegressor(trees, min_samples_leaf=2, max_features=0.3, random_state=seed).fit(ranks, targets)


def fit_similarity(values: Array, targets: Array, seed: int, trees: int = TREES) -> InstanceSimilarity:
    filled = np.where(np.isnan(values).all(0), 0.0, values)
    quantiles = np.nanquantile(filled, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0, method="nearest")
    ranks = to_ranks(quantiles, values)
    forest = grow_forest(ranks, targets, seed, trees)
    grown = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
    children = np.vstack(
        [np.column_stack([t.children_left, t.children_right]) + r for t, r in zip(grown, roots, strict=True)]
    )
    split_feature = np.concatenate([tree.feature for tree in grown])
    children[split_feature < 0] = np.flatnonzero(split_feature < 0)[:, None]
    # Ranks lie on a grid, so rounding thresholds down to it changes nothing, and they compress far better.
    thresholds, leaves = np.concatenate([tree.threshold for tree in grown]), (forest.apply(ranks) + roots).ravel()
    similarity = InstanceSimilarity(
        quantiles=quantiles,
        ranks=ranks,
        relevance=np.nan_to_num(forest.feature_importances_).clip(0, 1),  # Rounding can leave them outside.
        roots=roots,
        split_feature=split_feature.clip(0).astype(np.int32),
        split_value=(np.floor(thresholds * 2 * _QUANTILES) / (2 * _QUANTILES)).astype(np.float32),
        children=children.ravel().astype(np.int32),
        members=(np.argsort(leaves, kind="stable") // len(roots)).astype(np.int32),
        member_starts=np.cumsum([0, *np.bincount(leaves, minlength=len(children))], dtype=np.int32),
        usual_distance=np.zeros(1),
    )
    sample = ranks[:: 1 + len(ranks) // _DISTANCE_SAMPLE]
    to_nearest_other = [np.partition(similarity.distances(own), 1)[1] for own in sample]
    return replace(similarity, usual_distance=np.array([max(np.quantile(to_nearest_other, 0.9), 1e-3)], float))
