"""Feature groups that search a little, and so may solve the formula."""

from collections.abc import Callable
from typing import NamedTuple

from satfolio_server.catalog.features import GROUPS
from satfolio_server.formula.index import index_formula
from satfolio_server.formula.propagation import Simplified, simplify
from satfolio_server.formula.stored import Formula
from satfolio_server.jit.kernels import Array
from satfolio_server.solvers.claim import NoValues


class Probe(NamedTuple):
    values: list[float]
    claim: Array | NoValues = NoValues.GAVE_UP


def after_propagation(group: str, formula: Formula, probe: Callable[[Simplified], Probe]) -> Probe:
    """Probe what unit propagation leaves. If that decides the formula, all values are 0."""
    simplified, zeros = simplify(index_formula(formula)), [0.0] * len(GROUPS[group].features)
    if simplified is None:
        return Probe(zeros, NoValues.UNSATISFIABLE)
    if not len(simplified.index.codes):
        return Probe(zeros, simplified.fixed[0::2])
    values, claim = probe(simplified)
    return Probe(values, claim if isinstance(claim, NoValues) else simplified.completed(claim))
