"""Runs a transform, a solver or a feature group inside a worker, and takes what it claims back to the gate."""

import importlib
import pkgutil
from collections.abc import Sequence
from typing import Any

import numpy as np

from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Component, Member, parse_form
from satfolio_server.catalog.solvers import SOLVERS, External
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.features.probe import Probe
from satfolio_server.formula.shape import Shape, stored_shape
from satfolio_server.formula.stored import Formula, Transformed, map_formula, store_transformed
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.task import TaskContext
from satfolio_server.solvers import external
from satfolio_server.solvers.claim import Claim, Core, NoValues
from satfolio_server.solvers.proof_log import ProofLog
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.gate import judge
from satfolio_server.tasks.results import Answer, Measured


class Chain:
    """The formula as it was sent, and the forms that some transforms made of it, one from another."""

    def __init__(self, transforms: Sequence[Component], context: TaskContext) -> None:
        self._transforms = transforms
        self._formulas = [map_formula(file) for file in context.files[: 1 + len(transforms)]]
        self.sent, self.last = self._formulas[0], self._formulas[-1]

    def restored(self, claim: Claim) -> Claim:
        """A claim about the last form, as one about the formula that was sent."""
        for transform, formula in zip(reversed(self._transforms), reversed(self._formulas), strict=False):
            if isinstance(claim, np.ndarray):
                claim = _module("transforms", transform).restore(formula, claim)
        return claim


def transform(
    transforms: Sequence[Component], wanted: Evidence, most_bytes: int, context: TaskContext
) -> Shape | Answer | Failure:
    """Gives the shape of the new form, unless the transform found an answer or does not apply."""
    *earlier, own = transforms
    if not stored_shape(context.files[-1]):  # An earlier run may have been evicted after it had finished.
        chain = Chain(earlier, context)
        if (outcome := _trivial_claim(chain.last)) is None:
            outcome = _module("transforms", own).apply(chain.last, own.options(TRANSFORMS), context)
        if not isinstance(outcome, Transformed):
            return judge(chain.sent, chain.restored(outcome), wanted)
        store_transformed(outcome, context.files[-1], most_bytes)
    chain = Chain(transforms, context)
    claim = _trivial_claim(chain.last)
    return chain.last.shape if claim is None else judge(chain.sent, chain.restored(claim), wanted)


def solve(member: Member, wanted: Evidence, context: TaskContext) -> Answer | Failure:
    chain = Chain(member.transforms, context)
    return judge(chain.sent, chain.restored(search(member, chain.last, wanted, context)), wanted)


def search(
    member: Member, formula: Formula, wanted: Evidence, context: TaskContext, proof: ProofLog | None = None
) -> Claim:
    if (claim := _trivial_claim(formula)) is not None:
        # Assumptions are never empty clauses, so the clauses alone are to blame.
        return Core([]) if claim is NoValues.UNSATISFIABLE and not member.transforms else claim
    if isinstance(solver := member.solver, External):
        run = external.load(formula, solver, context)
    else:
        given = formula.assuming() if wanted.core and member.declared.gives_cores else formula
        run = _module("solvers", solver).load(given, solver.options(SOLVERS), context, *([proof] if proof else []))
    context.report_loaded()
    return run()


def measure(group: str, wanted: Evidence, context: TaskContext) -> Measured:
    chain = Chain(parse_form(GROUPS[group].form), context)
    values = pkgutil.resolve_name(f"satfolio_server.features.{GROUPS[group].function}")(chain.last)
    probe = values if isinstance(values, Probe) else Probe(values)
    answer = judge(chain.sent, chain.restored(probe.claim), wanted)
    is_answer = isinstance(answer, Answer) and answer.ends_the_search
    return Measured([float(value) for value in probe.values], answer if is_answer else None)  # type: ignore[arg-type]


def _trivial_claim(formula: Formula) -> Claim | None:
    """Several solvers mishandle an empty clause or an empty formula, so none is asked."""
    if formula.shape.has_empty_clause:
        return NoValues.UNSATISFIABLE
    return None if formula.shape.clauses else np.zeros(formula.shape.variables, np.bool_)


def _module(package: str, component: Component) -> Any:
    return importlib.import_module(f"satfolio_server.{package}.{component.name}")
