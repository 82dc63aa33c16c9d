"""Admission control: bounds how many requests the daemon holds, and lets a shutdown wait for them to finish."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from satfolio_server.errors import ClosingError, OverloadError

_SHORTEST_HINT, _LONGEST_HINT = 0.1, 5.0
_SMOOTHING = 0.05


class Admission:
    def __init__(self, places: int) -> None:
        self.taken = 0
        self._places = places
        self._busy = 0
        self._mean_seconds = 1.0
        self._is_draining = False
        self._drained = asyncio.Event()

    @property
    def retry_seconds(self) -> float:
        """How long a refused caller should wait: a moving average of the time that a request takes, within bounds."""
        return min(max(self._mean_seconds, _SHORTEST_HINT), _LONGEST_HINT)

    @contextlib.contextmanager
    def place(self) -> Iterator[None]:
        if self.taken >= self._places:
            raise OverloadError(f"the daemon holds {self.taken} requests already (max-queue); try again later")
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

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
