"""An incremental solver in the daemon, behind the methods of `pysat.solvers.Solver`."""

import queue
import time
import weakref
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, cast

import grpc

from satfolio_client import forks
from satfolio_client.errors import Unavailable
from satfolio_client.retries import Retries
from satfolio_client.session_queries import Dialogue, Query, SessionQueries, Value, checked_projection
from satfolio_client.v1 import satfolio_pb2 as pb
from satfolio_client.watchdog import Watchdog


class Session(SessionQueries):
    """For one thread at a time, though any may call `interrupt`."""

    _stream: "_Stream | None"
    _is_interrupted = _is_interruptible = False

    def solve(self, assumptions: Iterable[int] = (), timeout: float | None = None) -> bool:
        """Raises Undecided if there is no answer in time."""
        return bool(self._hold(self._search(assumptions, timeout, is_limited=False)))

    def solve_limited(
        self, assumptions: Iterable[int] = (), expect_interrupt: bool = False, timeout: float | None = None
    ) -> bool | None:
        """Like `solve`, but None at the end of a budget or of this call's own `timeout`, or after `interrupt`.

        pysat needs `expect_interrupt` to let other threads run, which they always can here.
        """
        try:
            return self._hold(self._search(assumptions, timeout, is_limited=True), is_interruptible=True)
        except _Interrupted:
            return None

    def interrupt(self) -> None:
        """Ends a running `solve_limited`, and each later one until `clear_interrupt`."""
        self._is_interrupted = True
        if self._is_interruptible and (stream := self._stream):
            stream.close()

    def clear_interrupt(self) -> None:
        self._is_interrupted = False

    def enum_models(self, assumptions: Iterable[int] = (), projection: Iterable[int] = ()) -> Iterator[list[int]]:
        """As in pysat, each assignment, or its part in the projection, is then ruled out for good by a clause."""
        assumptions, projection = list(assumptions), checked_projection(projection)
        while self.solve(assumptions):
            yield self._block_model(projection)

    def propagate(self, assumptions: Iterable[int] = (), phase_saving: int = 0) -> tuple[bool, list[int]]:
        """Whether unit propagation of the assumptions meets no conflict, and the literals that it assigns."""
        return self._hold(self._propagate(assumptions, phase_saving))

    def flip_bits(
        self, assumptions: Iterable[int] = (), preferences: Mapping[int, int] | None = None, budget: int = 100_000
    ) -> tuple[list[int], int] | tuple[None, None]:
        """An assignment from a local search, and the weight of the preferred literals that it falsifies."""
        return self._hold(self._flip_bits(assumptions, preferences, budget))

    def get_proof(self) -> list[str] | None:
        """After UNSAT, the lines of a DRUP proof, for which the daemon solves a second time."""
        return self._hold(self._prove())

    def delete(self) -> None:
        """Frees the daemon's solver."""
        self._hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.delete()

    def _hold(self, dialogue: Dialogue[Value], is_interruptible: bool = False) -> Value:
        with self._alone():
            self._is_interruptible = is_interruptible
            try:
                query = next(dialogue)
                while True:
                    query = dialogue.send(self._exchange(query))
            except StopIteration as end:
                return cast(Value, end.value)
            finally:
                self._is_interruptible = False

    def _exchange(self, query: Query) -> list[pb.SolveEvent]:
        while True:
            try:
                stream = self._open_stream()
                if self._is_interruptible and self._is_interrupted:  # A later `interrupt` finds the stream.
                    break
                return stream.ask(self._messages(query), query.retries)
            except BaseException as error:
                was_closed = bool(self._stream and not self._stream.close.alive)
                self._hang_up()
                if not isinstance(error, grpc.RpcError | Unavailable):
                    raise
                if was_closed and self._is_interruptible:
                    break
                time.sleep(query.retries.pause_after(self._connection.failure(error)))
        raise _Interrupted

    def _hang_up(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = self._sent = None

    def _open_stream(self) -> "_Stream":
        if not (self._stream and self._stream.close.alive):
            self._hang_up()
            if self._connection.needs_lookup:
                self._connection.look_up()
            self._stream = _Stream(self._connection.method("Solver", "Session"), self._connection.metadata)
        return self._stream


class _Interrupted(Exception):
    pass


class _Stream:
    def __init__(self, method: Any, metadata: object) -> None:
        self._outbox: queue.SimpleQueue[pb.SessionRequest | None] = queue.SimpleQueue()
        self._events = method(iter(self._outbox.get, None), metadata=metadata)
        self._watchdog = Watchdog(self._events)
        self.close = weakref.finalize(self, _end_call, self._outbox, self._events)
        forks.active.add(self._events)
        self._events.add_done_callback(forks.active.discard)

    def ask(self, messages: Iterable[pb.SessionRequest], retries: Retries) -> list[pb.SolveEvent]:
        for message in messages:
            self._outbox.put(message)
        events = []
        for event in self._watchdog.messages(retries):
            events.append(event)
            if event.HasField("result"):
                break
        return events


def _end_call(outbox: queue.SimpleQueue[pb.SessionRequest | None], events: Any) -> None:
    if forks.is_safe():  # In a forked child, the stream is still the parent's.
        events.cancel()
        outbox.put(None)
        forks.active.discard(events)
