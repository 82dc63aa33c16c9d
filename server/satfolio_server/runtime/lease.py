"""A request's claim on one core, as the request sees it."""

import asyncio
import contextlib
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

from satfolio_server.runtime.survival import FIRST_SLICE

if TYPE_CHECKING:
    from satfolio_server.runtime.cores import Cores


class CoreLease:
    """A spare lease gets only a core that nobody else wants. One with a timeout is refused if it would wait in vain."""

    def __init__(self, cores: "Cores", caller: str = "", timeout: float = math.inf, spare: bool = False) -> None:
        self.caller = caller
        self.spare = spare
        self.created = cores.clock()
        self.deadline = self.created + timeout
        self.must_yield = False
        self.on_yield: Callable[[], None] = lambda: None
        self.stops_while_waiting: asyncio.Timeout | None = None
        """A timeout that is to count only the time for which this lease is allowed to run."""
        self.waited = 0.0
        self.used = 0.0
        self.has_begun = False
        """Until then, it is waiting for a worker to be forked, which must not cost it its first slice."""
        self.index = 0.0
        """As a long search: its Gittins index, when that was last worked out."""
        self._cores = cores

    @property
    def is_held(self) -> bool:
        return self in self._cores.holders

    @property
    def has_rivals(self) -> bool:
        return any(not other.spare for other in self._cores.waiting)

    @property
    def is_new(self) -> bool:
        return self.used < FIRST_SLICE

    async def take(self) -> None:
        """Wait for a core, or raise OverloadError. If this lease was preempted, it first gives up the one it holds."""
        if self.must_yield:
            self.release()
        if not self.is_held and (grant := self._cores.claim(self)):
            with self.waiting():
                await grant

    def begin(self) -> None:
        if self.is_held and not self.has_begun:
            self._cores.charge(self, self._cores.clock())
        self.has_begun = True

    def release(self) -> None:
        self.must_yield = False
        self._cores.leave(self)

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Marks time that other requests cost this one."""
        started, timeout = self._cores.clock(), self.stops_while_waiting
        due = timeout.when() if timeout and not timeout.expired() else None
        if timeout and due is not None:
            timeout.reschedule(None)
        try:
            yield
        finally:
            self.waited += (seconds := self._cores.clock() - started)
            if timeout and due is not None:
                timeout.reschedule(due + seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._cores.leave(self, is_answered=not error)
