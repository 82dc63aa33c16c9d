"""Admission control: shares the places for requests among callers, and lets a shutdown wait for their work."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from satfolio_server.errors import ClosingError, OverloadError
from satfolio_server.runtime.account import Account
from satfolio_server.service.access import Caller
from satfolio_server.service.revocation import Revoke

_SHORTEST_HINT, _LONGEST_USUAL_HINT, _LONGEST_HINT = 0.1, 5.0, 30.0
_SMOOTHING = 0.05


@dataclass(eq=False)
class Call:
    id: str
    caller: Caller
    account: Account
    revoke: Revoke
    is_idle: bool = False
    """A session is, between its queries."""


class Admission:
    def __init__(self, places: int) -> None:
        self.taken = 0
        self._places = places
        self._calls: dict[str, dict[Call, None]] = {}
        """Each caller's, in order of arrival."""
        self._busy = 0
        self._mean_seconds = 1.0
        self._is_draining = False
        self._drained = asyncio.Event()

    def retry_seconds(self, error: OverloadError) -> float:
        """How long a refused caller should wait: what the error says, or else the time that a request takes of late."""
        seconds = error.retry_seconds or min(self._mean_seconds, _LONGEST_USUAL_HINT)
        return min(max(seconds, _SHORTEST_HINT), _LONGEST_HINT)

    @contextlib.contextmanager
    def place(self, call: Call) -> Iterator[None]:
        if self.taken >= self._places:
            self._push_out_for(call.account.caller)
        self._calls.setdefault(call.account.caller, {})[call] = None
        self.taken += 1
        try:
            yield
        finally:
            self._vacate(call)

    @contextlib.contextmanager
    def work(self, is_request: bool = True) -> Iterator[None]:
        """Marks work that `drain` must wait for. An idle session holds a place, but does not delay a shutdown."""
        if self._is_draining:
            raise ClosingError("the daemon is shutting down")
        self._busy += 1
        started = time.monotonic()
        try:
            yield
            if is_request:
                self._mean_seconds += _SMOOTHING * (time.monotonic() - started - self._mean_seconds)
        finally:
            self._busy -= 1
            if self._is_draining and not self._busy:
                self._drained.set()

    async def drain(self) -> None:
        self._is_draining = True
        if self._busy:
            await self._drained.wait()

    def _push_out_for(self, caller: str) -> None:
        """The caller that holds most gives up a place, if it would still hold as many as this one."""
        most = max(self._calls.values(), key=len)
        if len(most) <= len(self._calls.get(caller, ())) + 1:
            raise OverloadError(f"the daemon holds {self.taken} requests already (max-queue); try again later")
        if victim := next((call for call in most if call.is_idle), None):
            victim.revoke(ClosingError("the idle session's place was needed for another caller (max-queue)"))
        else:
            victim = next(reversed(most))
            victim.revoke(
                OverloadError("the request's place was needed for another caller (max-queue); try again later")
            )
        self._vacate(victim)

    def _vacate(self, call: Call) -> None:
        if call in (calls := self._calls.get(call.account.caller, {})):
            del calls[call]
            self.taken -= 1
            if not calls:
                del self._calls[call.account.caller]
