"""Answers requests, for the daemon and for local solving alike."""

import asyncio
import contextlib
import math
import os
from dataclasses import replace

from satfolio_client.results import Explanation, Result
from satfolio_models.bundle import Bundle
from satfolio_models.state import SearchState
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.attempts import Attempts
from satfolio_server.engine.explanation import explain
from satfolio_server.engine.measuring import measure_groups
from satfolio_server.engine.replies import result_of
from satfolio_server.engine.request import Request, admit, deadline
from satfolio_server.engine.roster import Roster
from satfolio_server.engine.search import Search
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import LimitError
from satfolio_server.runtime.account import Account
from satfolio_server.runtime.held_file import HeldFile
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.text.sizes import MIB

_SECONDS_BETWEEN_REPORTS = 0.2


class Engine:
    def __init__(self, runtime: Runtime, settings: Settings, bundle: Bundle) -> None:
        self.runtime = runtime
        self.settings = settings
        self.bundle = bundle

    @property
    def bundle(self) -> Bundle:
        """Replace it at any time: a request keeps the one that it began with."""
        return self._bundle

    @bundle.setter
    def bundle(self, bundle: Bundle) -> None:
        self._bundle, self._roster = bundle, Roster(bundle.portfolio, self.settings.members)

    def initial_state(self, request: Request) -> SearchState:
        """Raises if the request names a member that cannot serve it."""
        eligible = self._roster.eligible(request.wanted, bool(request.source.assumptions), request.solver)
        return SearchState(eligible, request.timeout, only=request.solver)

    async def solve(self, request: Request, account: Account | None = None) -> Result:
        """The account says whose request it is. The reply's memory stays charged to it until it is closed."""
        trace = Trace()
        if not request.on_progress:
            return await self._solve(request, trace, account)
        answered = asyncio.Event()
        reporting = asyncio.create_task(_report_progress(request, trace, answered))
        try:
            return await self._solve(request, trace, account)
        finally:
            answered.set()
            await reporting

    async def _solve(self, request: Request, trace: Trace, account: Account | None) -> Result:
        runtime, state = self._runtime_for(account), self.initial_state(request)
        bundle, members = self.bundle, self._roster.members
        formula, found, proof = None, None, None
        with contextlib.ExitStack() as held:
            try:
                async with deadline(request.timeout) as timeout:
                    lease = held.enter_context(runtime.lease(math.inf if request.is_patient else request.timeout))
                    lease.stops_while_waiting = timeout if request.is_patient else None
                    formula = held.enter_context(await admit(runtime, self.settings, request, trace, lease))
                    attempts = Attempts(runtime, formula.file, members, request.wanted, self.settings.max_proof)
                    search = Search(runtime, bundle.portfolio, state, held.enter_context(attempts), trace, lease)
                    if formula.task.text is not None and not request.wanted.needs_proof:
                        found = await search.start_unparsed(formula)
                    shape = await formula.parse(trace, lease)
                    if account:  # Now, so that no long search is thrown away for lack of room for its answer.
                        account.grow(request.reply_copies * shape.declared_variables // 8)
                    if request.on_parsed:
                        request.on_parsed(formula.file)
                    found = found or await search.follow(shape, min(request.cores, runtime.cores.count))
                proof = attempts.take_proof(found.by) if found and found.answer.proof_bytes else None
                timed_out = state.time_left <= 0
            except TimeoutError:
                timed_out = True
            known = formula.shape if formula else None
        if found and proof:
            await _send_proof(request, proof, found.answer.proof_bytes)
        variables, warnings = (known.declared_variables, known.warnings) if known else (0, ())
        return result_of(found, trace, timed_out, variables, request.warnings + warnings, bundle.digest)

    async def explain(self, request: Request, account: Account | None = None) -> Explanation:
        runtime, bundle, state, trace = self._runtime_for(account), self.bundle, self.initial_state(request), Trace()
        try:
            async with deadline(request.timeout):
                with (
                    runtime.lease(request.timeout) as lease,
                    await admit(runtime, self.settings, request, trace, lease) as formula,
                ):
                    shape, portfolio = await formula.parse(trace, lease), bundle.portfolio
                    with Attempts(runtime, formula.file, {}, request.wanted) as attempts:
                        groups = [step.name for step in portfolio.steps]
                        values = await measure_groups(groups, portfolio.feature_seconds, attempts, trace, lease)
        except TimeoutError:
            raise LimitError(f"the timeout of {request.timeout:g} s ended before the features were known") from None
        return explain(bundle, replace(state, words=shape.length), values, trace, request.warnings + shape.warnings)

    def _runtime_for(self, account: Account | None) -> Runtime:
        return self.runtime.on_behalf_of(account or self.runtime.account)


async def _send_proof(request: Request, proof: HeldFile, size: int) -> None:
    """After the search, so that a slow reader holds no core."""
    assert request.on_proof
    with proof:
        proof.count(size, is_result=True)
        for start in range(0, size, MIB):
            await request.on_proof(os.pread(proof.descriptor, MIB, start))


async def _report_progress(request: Request, trace: Trace, answered: asyncio.Event) -> None:
    while request.on_progress and not answered.is_set():
        await request.on_progress(trace.progress())
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(answered.wait(), _SECONDS_BETWEEN_REPORTS)
