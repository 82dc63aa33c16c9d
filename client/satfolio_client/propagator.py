"""Runs a pysat external propagator in the caller's process, beside a solver that is in the daemon.

A round trip for every callback would be far too slow, so the propagator is consulted lazily. Each assignment that the
solver finds is replayed to it, one decision for each observed variable. If it objects, its reasons become clauses and
the solver is asked again. The answers are the same as in pysat, though the search is not: `decide` is never called.
"""

from collections.abc import Iterator
from typing import Any

from satfolio_client.errors import NotPossible


class LazyPropagator:
    def __init__(self, propagator: Any) -> None:
        self.observed: set[int] = set()
        self.decisions: set[int] = set()
        self.is_active = True
        """If not, it only checks whole assignments."""
        self._propagator = propagator

    def review(self, model: list[int]) -> tuple[bool, list[list[int]]]:
        """Whether it accepts the model, and the clauses that it adds."""
        true, clauses = set(model), []

        def objects(clause: list[int]) -> bool:
            clauses.append(clause)
            return true.isdisjoint(clause)

        try:
            if any(map(objects, self._replay(model))):
                return False, clauses
            accepts = self._propagator.check_model([model[variable - 1] for variable in sorted(self.observed)])
            is_ruled_out = sum(map(objects, self._pending_clauses()))
            if not (accepts or is_ruled_out):
                raise NotPossible("the propagator rejected an assignment, but gave no clause that rules it out")
            return not is_ruled_out, clauses
        finally:
            if self.decisions:
                self.decisions.clear()
                self._propagator.on_backtrack(0)

    def _replay(self, model: list[int]) -> Iterator[list[int]]:
        """Yields the clauses that the propagator offers, and its reason for any literal that the model lacks."""
        propagator, unassigned = self._propagator, set(self.observed)
        for variable in sorted(unassigned) if not getattr(propagator, "is_lazy", False) else ():
            if variable not in unassigned or not self.is_active:
                continue
            self.decisions.add(variable)
            propagator.on_new_level()
            implied = [model[variable - 1]]
            while new := [literal for literal in dict.fromkeys(implied) if abs(literal) in unassigned]:
                unassigned.difference_update(map(abs, new))
                for literal in new:
                    propagator.on_assignment(literal, False)
                implied = list(propagator.propagate() or ())
                for literal in implied:
                    if model[abs(literal) - 1] != literal:
                        yield list(propagator.provide_reason(literal))
                yield from self._pending_clauses()

    def _pending_clauses(self) -> Iterator[list[int]]:
        """With `has_clause`, an empty one is the empty clause. Without, it says that there is none."""
        if has_clause := getattr(self._propagator, "has_clause", None):
            while has_clause():
                yield list(self._propagator.add_clause())
        else:
            while clause := self._propagator.add_clause():
                yield list(clause)
