"""An incremental solver in the daemon, behind the methods of `pysat.solvers.Solver`."""

import queue
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Self

import grpc

from satfolio_client import wire
from satfolio_client.codes import translate
from satfolio_client.results import Result
from satfolio_client.session_state import SessionState
from satfolio_client.v1 import satfolio_pb2 as pb


class Session(SessionState):
    """For one thread at a time."""

    _stream: "_Stream | None" = None

    def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        """Raises Undecided if there is no answer in time."""
        self.solve_limited(assumptions, timeout=timeout)
        return self._decided()

    def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        """None if there is no answer in time. `expect_interrupt` is accepted for pysat's sake."""
        query, retries = self._begin(assumptions, timeout)
        while True:
            try:
                if not self._stream:
                    self._stream = _Stream(self._connection.method("Solver", "Session"), self._connection.metadata)
                return self._end(self._stream.ask(self._messages(query, retries)))
            except BaseException as error:
                self.delete()
                if not isinstance(error, grpc.RpcError):
                    raise
                time.sleep(retries.pause_after(translate(error, ",".join(self._connection.addresses))))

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


class _Stream:
    def __init__(self, method: Any, metadata: object) -> None:
        self._outbox: queue.SimpleQueue[pb.SessionRequest | None] = queue.SimpleQueue()
        self._events = method(iter(self._outbox.get, None), metadata=metadata)
        self.close = weakref.finalize(self, _hang_up, self._outbox, self._events)

    def ask(self, messages: Iterable[pb.SessionRequest]) -> Result:
        for message in messages:
            self._outbox.put(message)
        events = []
        for event in self._events:
            events.append(event)
            if event.HasField("result"):
                break
        return wire.result_from_events(events)


def _hang_up(outbox: queue.SimpleQueue[pb.SessionRequest | None], events: Any) -> None:
    outbox.put(None)
    events.cancel()
