"""What the blocking and the asyncio session share: the clauses, the last answer and the messages."""

import array
from collections.abc import Iterable, Iterator

from satfolio_client.connection import Connection
from satfolio_client.errors import Undecided
from satfolio_client.literals import Clauses, packed_blocks
from satfolio_client.options import options_message
from satfolio_client.results import Result, Status
from satfolio_client.retries import Retries
from satfolio_client.upload import CHUNK_BYTES
from satfolio_client.v1 import satfolio_pb2 as pb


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
        if clauses is not None:
            self.append_formula(clauses)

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
        return self.result.core if self.result else None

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

    def _begin(self, assumptions: Iterable[int], timeout: float | None) -> tuple[pb.Options, Retries]:
        timeout, self.result = self.timeout if timeout is None else timeout, None
        return options_message(timeout, {"assumptions": assumptions}), Retries(self._retries, timeout)

    def _messages(self, query: pb.Options, retries: Retries) -> Iterator[pb.SessionRequest]:
        query.timeout_seconds, query.variables = retries.time_left or 0, self._variables
        while True:
            part = bytes(self._literals[self._sent : self._sent + CHUNK_BYTES])
            self._sent += len(part)
            is_last = self._sent == len(self._literals)
            yield pb.SessionRequest(literals=part, query=query if is_last else None)
            if is_last:
                return

    def _end(self, result: Result) -> bool | None:
        self.result, self._variables = result, max(self._variables, result.variables)
        return self.get_status()

    def _decided(self) -> bool:
        if (status := self.get_status()) is None:
            reason = self.result.reason.name.lower() if self.result and self.result.reason else "unknown"
            raise Undecided(f"no answer ({reason}); the session can go on")
        return status

    def _block_model(self) -> list[int]:
        model = self.get_model() or []
        self.add_clause([-literal for literal in model])
        return model
