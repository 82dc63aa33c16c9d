"""An incremental solver in the daemon, behind the methods of `pysat.solvers.Solver`."""

import queue
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Self

import grpc

from satfolio_client import forks, wire
from satfolio_client.errors import Unavailable
from satfolio_client.results import Result
from satfolio_client.retries import Retries
from satfolio_client.session_state import SessionState
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.watchdog import Watchdog


class Session(SessionState):
    """For one thread at a time."""

    _stream: "_Stream | None"

    def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        """Raises Undecided if there is no answer in time."""
        return bool(self._solve(assumptions, timeout, is_limited=False))

    def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        """Like `solve`, but None if this call's own `timeout` passes. `expect_interrupt` is there for pysat's sake."""
        return self._solve(assumptions, timeout, is_limited=timeout is not None)

    def enum_models(self, assumptions: Iterable[int] = ()) -> Iterator[list[int]]:
        """As in pysat, each assignment is then ruled out for good by a clause."""
        assumptions = list(assumptions)
        while self.solve(assumptions):
            yield self._block_model()

    def delete(self) -> None:
        """Frees the daemon's solver."""
        if self._stream:
            self._stream.close()
        self._stream, self._sent = None, 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.delete()

    def _solve(self, assumptions: Iterable[int], timeout: float | None, is_limited: bool) -> bool | None:
        with self._query(assumptions, timeout) as (query, retries):
            while True:
                try:
                    result = self._open_stream().ask(self._messages(query, retries), retries)
                except BaseException as error:
                    self.delete()
                    if not isinstance(error, grpc.RpcError | Unavailable):
                        raise
                    time.sleep(retries.pause_after(self._connection.failure(error)))
                else:
                    return self._end(result, retries, is_limited)

    def _open_stream(self) -> "_Stream":
        if not self._stream:
            if self._connection.needs_lookup:
                self._connection.look_up()
            self._stream = _Stream(self._connection.method("Solver", "Session"), self._connection.metadata)
        return self._stream


class _Stream:
    def __init__(self, method: Any, metadata: object) -> None:
        self._outbox: queue.SimpleQueue[pb.SessionRequest | None] = queue.SimpleQueue()
        self._events = method(iter(self._outbox.get, None), metadata=metadata)
        self._watchdog = Watchdog(self._events)
        self.close = weakref.finalize(self, _hang_up, self._outbox, self._events)
        forks.active.add(self._events)
        self._events.add_done_callback(forks.active.discard)

    def ask(self, messages: Iterable[pb.SessionRequest], retries: Retries) -> Result:
        for message in messages:
            self._outbox.put(message)
        events = []
        for event in self._watchdog.messages(retries):
            events.append(event)
            if event.HasField("result"):
                break
        return wire.result_from_events(events)


def _hang_up(outbox: queue.SimpleQueue[pb.SessionRequest | None], events: Any) -> None:
    if forks.is_safe():  # In a forked child, the stream is still the parent's.
        outbox.put(None)
        events.cancel()
        forks.active.discard(events)
