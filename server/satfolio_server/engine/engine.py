"""Answers requests, for the daemon and for local solving alike."""

import asyncio
import contextlib
import os
from dataclasses import dataclass

from satfolio_client.results import Explanation, Result
from satfolio_models.bundle import Bundle
from satfolio_models.state import SearchState
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.explanation import explain
from satfolio_server.engine.members import Members, eligible_solvers, needs_core
from satfolio_server.engine.replies import result_of
from satfolio_server.engine.request import Request, admitted, deadline
from satfolio_server.engine.search import Search
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.solvers.catalog import OPENER
from satfolio_server.tasks.definitions import ParsedAnswer
from satfolio_server.text.sizes import MIB

_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass
class Engine:
    runtime: Runtime
    settings: Settings
    bundle: Bundle
    """Replace it at any time: a request keeps the one that it began with."""

    async def solve(self, request: Request) -> Result:
        trace = Trace()
        if not request.on_progress:
            return await self._solve(request, trace)
        answered = asyncio.Event()
        reporting = asyncio.create_task(_report_progress(request, trace, answered))
        try:
            return await self._solve(request, trace)
        finally:
            answered.set()
            await reporting

    async def _solve(self, request: Request, trace: Trace) -> Result:
        runtime, bundle, found, shape, proof = self.runtime, self.bundle, None, None, None
        state = self._initial_state(request)
        probes_refute = not (request.on_proof or needs_core(request))
        try:
            with runtime.lease() as lease, Members(runtime, self.settings, request) as members:
                search = Search(runtime, bundle.portfolio, state, members, trace, lease, probes_refute)
                async with deadline(request.timeout):
                    if (found := await search.try_from_text()) and isinstance(found.answer, ParsedAnswer):
                        shape = found.answer.shape
                        trace.split_off_parsing(found.answer.parse_seconds)
                    else:
                        async with admitted(runtime, self.settings, request, trace, lease) as parsed:
                            shape = parsed.shape
                            found = await search.follow(parsed, min(request.cores, runtime.cores.count))
                proof = members.take_proof(found.by) if found and found.answer.proof_bytes else None
            timed_out = state.time_left <= 0
        except TimeoutError:
            timed_out = True
        if found and proof:
            await _send_proof(request, proof, found.answer.proof_bytes)
        variables, warnings = (shape.declared_variables, shape.warnings) if shape else (0, ())
        core_among = request.source.assumptions if request.core else None
        return result_of(found, trace, timed_out, variables, core_among, request.warnings + warnings, bundle.digest)

    async def explain(self, request: Request) -> Explanation:
        runtime, bundle = self.runtime, self.bundle
        state = self._initial_state(request)
        try:
            with runtime.lease() as lease:
                async with (
                    deadline(request.timeout),
                    admitted(runtime, self.settings, request, Trace(), lease) as parsed,
                ):
                    return await explain(runtime, bundle, parsed, state, request.warnings, lease)
        except TimeoutError:
            raise LimitError(f"the timeout of {request.timeout:g} s ended before the features were known") from None

    def _initial_state(self, request: Request) -> SearchState:
        return SearchState(
            eligible_solvers(request, self.settings), request.timeout, only=request.solver, opener=OPENER
        )


async def _send_proof(request: Request, proof: HeldFile, size: int) -> None:
    """After the search, so that a slow reader holds no core."""
    assert request.on_proof
    with proof:
        proof.count(size)
        for start in range(0, size, MIB):
            await request.on_proof(os.pread(proof.descriptor, MIB, start))


async def _report_progress(request: Request, trace: Trace, answered: asyncio.Event) -> None:
    while request.on_progress and not answered.is_set():
        await request.on_progress(trace.progress())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(answered.wait(), _SECONDS_BETWEEN_REPORTS)
