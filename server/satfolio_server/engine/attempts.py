"""The work on one formula: an execution for each member's solver and each transform, and the forms that they made.

Serving and collecting both go through it, so a recorded run is the run that a request would get.
"""

import contextlib
from collections.abc import Mapping
from typing import Self

from satfolio_models.definitions import forms_in
from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Member, parse_form
from satfolio_server.errors import UserError
from satfolio_server.formula.shape import Shape
from satfolio_server.runtime.execution import Execution
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.definitions import Measure, Parse, Prove, Solve, Transform
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Answer, Measured

_PROOF_SHARE = 4
"""A solver, its raw proof and the proof's text share one memory limit."""


class Attempts:
    """An attempt goes by the name of its member or its form. It is paused between its slices."""

    def __init__(
        self, runtime: Runtime, formula: HeldFile, members: Mapping[str, Member], wanted: Evidence, max_proof: int = 0
    ) -> None:
        self.executions: dict[str, Execution[Answer | Shape]] = {}
        self._runtime = runtime
        self._formula = formula
        self._members = members
        self._wanted = wanted
        self._max_proof = max_proof
        self._outputs: dict[str, HeldFile] = {}
        """Each transform's form, and each solver's proof."""
        self._scratch = contextlib.ExitStack()

    def execution(self, name: str, after: Parse | None = None) -> Execution[Answer | Shape]:
        """The forms that it builds on must be ready."""
        if name not in self.executions:
            self.executions[name] = self._solving(name, after) if name in self._members else self._transforming(name)
        return self.executions[name]

    def measuring(self, group: str) -> Execution[Measured]:
        """The caller closes it."""
        return self._runtime.execution(Measure(group, self._wanted), *self._files(forms_in(GROUPS[group].form)))

    def keep_form(self, name: str, outcome: object) -> bool:
        """Whether the attempt, which has ended, made its form, and there is room to keep it."""
        if isinstance(outcome, Shape):
            with contextlib.suppress(UserError):
                self._outputs[name].count(outcome.stored_bytes)
                return True
        self.discard(name)
        return False

    def discard(self, name: str) -> None:
        self.executions[name].close()
        if name in self._outputs:
            self._outputs.pop(name).close()

    def take_proof(self, name: str) -> HeldFile:
        """The caller closes it."""
        return self._outputs.pop(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for execution in self.executions.values():
            execution.close()
        for output in self._outputs.values():
            output.close()
        self._scratch.close()

    def _files(self, forms: tuple[str, ...]) -> list[int]:
        return [self._formula.descriptor, *(self._outputs[form].descriptor for form in forms)]

    def _new_output(self, name: str) -> int:
        self._outputs[name] = self._runtime.file()
        return self._outputs[name].descriptor

    def _transforming(self, form: str) -> Execution[Answer | Shape]:
        ledger = self._runtime.ledger
        room = min(ledger.worker_limit, ledger.room_for(self._runtime.account))
        task = Transform(parse_form(form), self._wanted, room)
        return self._runtime.execution(task, *self._files(forms_in(form)[:-1]), outputs=[self._new_output(form)])

    def _solving(self, name: str, after: Parse | None) -> Execution[Answer | Shape]:
        runtime, member = self._runtime, self._members[name]
        if not (self._wanted.needs_proof and member.declared.proves):
            return runtime.execution(Solve(member, self._wanted, after), *self._files(member.forms))
        room = min(runtime.ledger.worker_limit // _PROOF_SHARE, runtime.ledger.file_room - self._formula.size)
        outputs = [self._scratch.enter_context(runtime.file()).descriptor, self._new_output(name)]
        task = Prove(member, self._wanted, min(self._max_proof, room))
        return runtime.execution(task, self._formula.descriptor, outputs=outputs)
