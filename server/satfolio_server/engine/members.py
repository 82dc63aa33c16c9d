"""The solvers that may work on one request, and their jobs."""

import contextlib
from typing import Self

from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.parsing import Parsed, limits_of
from satfolio_server.engine.request import Request
from satfolio_server.errors import InputError
from satfolio_server.formula.shape import Encoding
from satfolio_server.runtime.execution import Execution
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.solvers.catalog import Embedded, Solver, solver_named
from satfolio_server.tasks.definitions import Answer, ParseAndSolve, Prove, Solve
from satfolio_server.text.sizes import KIB

_PROOF_SHARE = 4
"""A solver, its raw proof and the proof's text share one memory limit."""
_SMALL_BYTES = 160 * KIB
"""An order of this size fits a socket's buffer."""
_PLAIN_STARTS = b"pc-0123456789 \n"
"""No compressed format begins so."""


def needs_core(request: Request) -> bool:
    return request.core and bool(request.source.assumptions)


def eligible_solvers(request: Request, settings: Settings) -> dict[str, bool]:
    """Those that can give the evidence asked for, and whether each is complete."""

    with_core = needs_core(request)

    def lacks(solver: Solver) -> str:
        if request.on_proof and not solver.proves:
            return "a proof"
        return "a core" if with_core and not solver.gives_cores and solver.finds_only != "sat" else ""

    eligible = {name: solver.complete for name, solver in settings.solvers.items() if not lacks(solver)}
    if request.solver and (lacking := lacks(solver_named(request.solver, settings.solvers))):
        able = ", ".join(name for name, complete in eligible.items() if complete)
        raise InputError(f"{request.solver} cannot give {lacking}; these can: {able}")
    return eligible


class Members:
    """A solver's job is made when it first runs, and paused between its slices."""

    def __init__(self, runtime: Runtime, settings: Settings, request: Request) -> None:
        self.executions: dict[str, Execution[Answer]] = {}
        self._runtime = runtime
        self._settings = settings
        self._request = request
        self._proofs: dict[str, HeldFile] = {}
        self._scratch = contextlib.ExitStack()

    def execution_of(self, name: str, parsed: Parsed) -> Execution[Answer]:
        if name in self.executions:
            return self.executions[name]
        runtime, solver, core = self._runtime, self._settings.solvers[name], needs_core(self._request)
        if self._request.on_proof:
            room = min(runtime.ledger.worker_limit // _PROOF_SHARE, runtime.ledger.file_room - parsed.file.size)
            task = Prove(solver, parsed.shape, min(self._settings.max_proof, room), core)
            self._proofs[name] = runtime.file()
            outputs = [self._scratch.enter_context(runtime.file()).descriptor, self._proofs[name].descriptor]
            self.executions[name] = runtime.execution(task, parsed.file.descriptor, outputs=outputs)
        else:
            self.executions[name] = runtime.execution(Solve(solver, parsed.shape, core), parsed.file.descriptor)
        return self.executions[name]

    def execution_from_text(self, name: str) -> Execution[Answer] | None:
        """The solver's job, parsing for itself, if the request is small and plain enough for that to pay."""
        request, solver = self._request, self._settings.solvers[name]
        text, is_dimacs = request.formula, request.source.encoding is Encoding.DIMACS
        if not isinstance(text, bytes) or not isinstance(solver, Embedded) or request.on_proof or request.on_parsed:
            return None
        if len(text) + 8 * len(request.source.assumptions) > _SMALL_BYTES or (
            is_dimacs and text[:1] not in _PLAIN_STARTS
        ):
            return None
        limits = limits_of(self._runtime, self._settings)
        self.executions[name] = self._runtime.execution(
            ParseAndSolve(text, request.source, limits, solver, needs_core(request))
        )
        return self.executions[name]

    def take_proof(self, name: str) -> HeldFile:
        """The caller closes it."""
        return self._proofs.pop(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for execution in self.executions.values():
            execution.close()
        for proof in self._proofs.values():
            proof.close()
        self._scratch.close()
