"""What the blocking and the asyncio session share: the clauses, the last answer and the messages."""

import array
import contextlib
import copy
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from satfolio_client import forks
from satfolio_client.connection import Connection
from satfolio_client.errors import NotPossible, Undecided
from satfolio_client.literals import Clauses, packed_blocks
from satfolio_client.options import options_message
from satfolio_client.reading import CHUNK_BYTES
from satfolio_client.results import Reason, Result, Status
from satfolio_client.retries import Retries
from satfolio_client.v1 import satfolio_pb2 as pb

_TIMER_SLACK_SECONDS = 0.01


class SessionState:
    """Clauses are sent with the next solve. They are kept here too, so that any daemon can take the session over."""

    def __init__(self, connection: Connection, retries: int, clauses: Clauses | None, timeout: float | None) -> None:
        self.timeout = timeout
        self.result: Result | None = None
        """Of the last solve."""
        self._connection = connection
        self._retries = retries
        self._literals = bytearray()
        self._sent = 0
        self._variables = 0
        self._clauses = 0
        self._counted = 0
        self._solving = threading.Lock()
        self._stream: Any = None
        if clauses is not None:
            self.append_formula(clauses)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle is a session of its own, with the same clauses."""
        own = {"_literals": self._literals.copy(), "result": copy.deepcopy(self.result), "_stream": None, "_sent": 0}
        return vars(self) | own | {"_solving": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solving=threading.Lock())

    def add_clause(self, clause: Iterable[int], no_return: bool = True) -> bool | None:
        return self.append_formula([clause], no_return)

    def append_formula(self, formula: Clauses, no_return: bool = True) -> bool | None:
        """With `no_return` off, True as in pysat: no contradiction shows before the next solve."""
        self._literals += b"".join(packed_blocks(formula))  # All of it or, if any is malformed, none.
        return None if no_return else True

    def get_status(self) -> bool | None:
        return {Status.SAT: True, Status.UNSAT: False}.get(self.result.status) if self.result else None

    def get_model(self) -> list[int] | None:
        return self.result.literals(1, self.result.variables) if self.result and self.get_status() else None

    def get_core(self) -> list[int] | None:
        """After UNSAT: assumptions that cannot all hold. Empty if the clauses alone are UNSAT."""
        return copy.copy(self.result.core) if self.result else None

    def nof_vars(self) -> int:
        self._count()
        return self._variables

    def nof_clauses(self) -> int:
        self._count()
        return self._clauses

    def _count(self) -> None:
        words = array.array("i", self._literals[self._counted :])
        self._variables = max(self._variables, max(words, default=0), -min(words, default=0))
        self._clauses, self._counted = self._clauses + words.count(0), len(self._literals)

    @contextlib.contextmanager
    def _query(self, assumptions: Iterable[int], timeout: float | None) -> Iterator[tuple[pb.Options, Retries]]:
        """Two solves at once would take each other's answers from the one stream."""
        forks.check()
        if not self._solving.acquire(blocking=False):
            raise NotPossible("the session is already solving; give each thread or task a session of its own")
        try:
            timeout, self.result = self.timeout if timeout is None else timeout, None
            yield options_message(timeout, {"assumptions": assumptions}), Retries(self._retries, timeout)
        finally:
            self._solving.release()

    def _messages(self, query: pb.Options, retries: Retries) -> Iterator[pb.SessionRequest]:
        query.timeout_seconds, query.variables = retries.time_left or 0, self._variables
        while True:
            part = bytes(self._literals[self._sent : self._sent + CHUNK_BYTES])
            self._sent += len(part)
            is_last = self._sent == len(self._literals)
            yield pb.SessionRequest(literals=part, query=query if is_last else None)
            if is_last:
                return

    def _end(self, result: Result, retries: Retries, is_limited: bool) -> bool | None:
        """pysat programs take None for UNSAT unless they set a limit, so it stands only for the caller's own limit."""
        self.result, self._variables = result, max(self._variables, result.variables)
        if result.status is not Status.UNKNOWN:
            return result.status is Status.SAT
        # The daemon's max-timeout may have ended the solve before the caller's limit did.
        if is_limited and result.reason is Reason.TIMEOUT and (retries.time_left or 0) <= _TIMER_SLACK_SECONDS:
            return None
        causes = [result.reason.name.lower() if result.reason else "unknown", *result.warnings]
        raise Undecided(f"no answer ({'; '.join(causes)}); the session can go on")

    def _block_model(self) -> list[int]:
        model = self.get_model() or []
        self.add_clause([-literal for literal in model])
        return model
