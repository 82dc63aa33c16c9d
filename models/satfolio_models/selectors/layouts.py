"""The shapes and ranges of each selector's arrays. Within them a selector works on any features, not only on probes."""

import math
from dataclasses import dataclass

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.portfolio import Portfolio
from satfolio_models.selectors.neighbours import EARLY, NeighbourSelector
from satfolio_models.selectors.satzilla import SatzillaSelector
from satfolio_models.selectors.similarity import InstanceSimilarity

_LARGE = 1e12
"""Products of a few such numbers stay finite."""
_DEEPEST_TREE = 1000
_FINEST_GRID = 1024
"""Up to this many quantiles, if a power of two, the squares of ranks are exact."""


@dataclass(frozen=True)
class _Layout:
    shape: tuple[int, ...]
    lowest: float = -_LARGE
    highest: float = _LARGE
    types: str = "fd"
    """numpy's letters."""
    has_gaps: bool = False


def check_selector(portfolio: Portfolio) -> None:
    selector, solvers = portfolio.selector, len(portfolio.solvers)
    features = sum(len(step.features) for step in portfolio.steps)
    if isinstance(selector, NeighbourSelector):
        widths = {"": features}
        if portfolio.late_steps.count:
            widths[EARLY] = sum(len(step.features) for step in portfolio.early_steps)
        _check_arrays(selector.arrays(), _neighbour_layouts(selector, solvers, widths))
        for similarity in selector.similarities.values():
            _check_ranks(similarity)
            _check_forest(similarity)
    elif isinstance(selector, SatzillaSelector):
        if portfolio.late_steps.count:
            raise DataError("its method cannot do without late features")
        _check_arrays(selector.arrays(), _satzilla_layouts(selector, solvers, features))


def _indices(*shape: int, below: int) -> _Layout:
    return _Layout(shape, 0, below - 1, "ilq")


def _neighbour_layouts(selector: NeighbourSelector, solvers: int, widths: dict[str, int]) -> dict[str, _Layout]:
    formulas, tail = len(selector.satisfiable), selector.tail_weights.shape[-1]
    layouts = {
        "cutoff": _Layout((1,), 1 / _LARGE),
        "times": _Layout((solvers, formulas + tail), 0, math.inf),
        "tail_weights": _Layout((formulas + 1, tail), -1e-6, 1),
        "log_times": _Layout((solvers, formulas), -30, 30),
        "satisfiable": _Layout((formulas,), 0, 1, has_gaps=True),
    }
    for prefix, features in widths.items():
        own = _similarity_layouts(selector.similarities[prefix], formulas, features)
        layouts |= {prefix + name: layout for name, layout in own.items()}
    return layouts


def _similarity_layouts(similarity: InstanceSimilarity, formulas: int, features: int) -> dict[str, _Layout]:
    trees, nodes = len(similarity.roots), len(similarity.split_feature)
    return {
        "quantiles": _Layout((len(similarity.quantiles), features), -math.inf, math.inf, has_gaps=True),
        "ranks": _Layout((formulas, features), -0.5, 1),
        "relevance": _Layout((features,), -1e-9, 1 + 1e-9),
        "roots": _indices(trees, below=nodes),
        "split_feature": _indices(nodes, below=features),
        "split_value": _Layout((nodes,)),
        "children": _indices(2 * nodes, below=nodes),
        "members": _indices(trees * formulas, below=formulas),
        "member_starts": _indices(nodes + 1, below=trees * formulas + 1),
        "usual_distance": _Layout((1,), 1 / _LARGE),
    }


def _satzilla_layouts(selector: SatzillaSelector, solvers: int, features: int) -> dict[str, _Layout]:
    classes, terms = selector.models.terms.shape[:2]
    return {
        "mean": _Layout((features,)),
        "deviation": _Layout((features,), 1 / _LARGE, math.inf),
        "lowest": _Layout((features,)),
        "highest": _Layout((features,)),
        "terms": _indices(classes, terms, 2, below=features + 1),
        "weights": _Layout((solvers, classes, terms)),
        "classifier": _Layout((features + 1, classes)),
        "gates": _Layout((solvers, features + 1 + classes, classes)),
        "subset": _Layout((solvers,), 0, 1, "?"),
        "satisfiable": _Layout((classes,), 0, 1, has_gaps=True),
    }


def _check_arrays(arrays: dict[str, Array], layouts: dict[str, _Layout]) -> None:
    for name, array in arrays.items():
        layout = layouts[name]
        if array.shape != layout.shape or array.dtype.char not in layout.types:
            raise DataError(f"its array {name!r} has the wrong shape or type")
        values = array[~np.isnan(array)] if layout.has_gaps else array
        if values.size and not layout.lowest <= values.min() <= values.max() <= layout.highest:
            raise DataError(f"its array {name!r} holds NaN, or a value out of range")


def _check_ranks(similarity: InstanceSimilarity) -> None:
    """Off the grid, a squared distance could be rounded to below zero."""
    on_grid = similarity.ranks * (2 * len(similarity.quantiles))
    if _FINEST_GRID % len(similarity.quantiles) or (on_grid != on_grid.round()).any():
        raise DataError("its ranks do not lie on a binary grid")


def _check_forest(similarity: InstanceSimilarity) -> None:
    children, sizes = similarity.children.reshape(-1, 2), np.diff(similarity.member_starts)
    is_leaf = (children[:, 0] == np.arange(len(children))) & (children[:, 0] == children[:, 1])
    if (sizes < is_leaf).any():
        raise DataError("a leaf of its forest has no formulas")
    parents = np.bincount(np.concatenate([similarity.roots, children.compress(~is_leaf, 0).ravel()]))
    if parents.max() > 1:
        raise DataError("its trees have a cycle, or share a node")
    level = similarity.roots
    for _ in range(_DEEPEST_TREE):
        if not len(level := children.take(level[~is_leaf.take(level)], 0).ravel()):
            return
    raise DataError(f"a tree of its forest is deeper than {_DEEPEST_TREE}")
