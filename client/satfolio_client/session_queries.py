"""The methods that need an answer, without their I/O, so that the blocking and the asyncio session share them.

Each is a dialogue: a generator that yields queries, is sent each reply's events, and returns the method's value.
"""

import contextlib
import copy
import threading
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from satfolio_client import forks, wire
from satfolio_client.connection import Connection
from satfolio_client.errors import InvalidInput, NotPossible, Undecided
from satfolio_client.literals import Clauses, checked_literals, packed
from satfolio_client.options import checked_timeout
from satfolio_client.reading import CHUNK_BYTES, in_chunks
from satfolio_client.results import Reason, Result, Status
from satfolio_client.retries import Retries
from satfolio_client.session_state import SessionState
from satfolio_client.v1 import satfolio_pb2 as pb

Value = TypeVar("Value")
_TIMER_SLACK_SECONDS = 0.01


class Query(NamedTuple):
    message: pb.SessionRequest
    retries: Retries


Dialogue = Generator[Query, list[pb.SolveEvent], Value]


class SessionQueries(SessionState):
    def __init__(self, connection: Connection, retries: int, clauses: Clauses | None, timeout: float | None) -> None:
        super().__init__()
        self.timeout = timeout
        self._connection = connection
        self._retries = retries
        self._solving = threading.Lock()
        self._stream: Any = None
        self._sent: int | None = None
        """How many bytes of the clauses this stream has had. None while it has had nothing, not even the phases."""
        self._assumptions: list[int] = []
        self._preferences: dict[int, int] = {}
        if clauses is not None:
            self.append_formula(clauses)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle is a session of its own, with the same clauses."""
        shared = {"_connection": self._connection, "_solving": None, "_stream": None, "_sent": None}
        return copy.deepcopy({name: value for name, value in vars(self).items() if name not in shared}) | shared

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solving=threading.Lock())

    def _search(self, assumptions: Iterable[int], timeout: float | None, is_limited: bool) -> Dialogue[bool | None]:
        """pysat programs take None for UNSAT unless they set a limit, so it stands only for the caller's own limit."""
        budget, self._budget, self.result = self._budget, {}, None
        self._assumptions, retries = checked_literals(assumptions), self._start(timeout)
        while True:
            message = self._message(self._assumptions, search=budget if is_limited and budget else None)
            result = self._read(message, (yield Query(message, retries)))
            if result.status is not Status.SAT or not self._propagator:
                break
            is_accepted, clauses = self._propagator.review(result.literals(1, result.variables))
            self._formula.add(clauses)
            if is_accepted:
                break
        self.result = result
        self.sync_vpool()
        # The daemon's max-timeout may have ended the solve before the caller's limit did.
        is_time_up = result.reason is Reason.TIMEOUT and (retries.time_left or 0) <= _TIMER_SLACK_SECONDS
        if not (is_limited and timeout is not None and is_time_up):
            _raise_if_cut_short(result)
        return self.get_status()

    def _propagate(self, assumptions: Iterable[int], phase_saving: int) -> Dialogue[tuple[bool, list[int]]]:
        message = self._message(checked_literals(assumptions), propagate={"phase_saving": phase_saving})
        findings = (yield from self._ask(message)).findings
        assert findings
        return not findings.conflict, self._formula.own(findings.literals)

    def _flip_bits(
        self, assumptions: Iterable[int], preferences: Mapping[int, int] | None, budget: int
    ) -> Dialogue[tuple[list[int], int] | tuple[None, None]]:
        if self._propagator:
            raise NotImplementedError("CaDiCaL's local search does not work with a propagator")
        wanted = self._preferences if preferences is None else dict(preferences)
        weights = dict(zip(self._formula.sent(checked_literals(wanted)), wanted.values(), strict=True))
        message = self._message(checked_literals(assumptions), flip_bits={"weights": weights, "ticks": budget})
        self._preferences, self.result = wanted, None
        if (model := (yield from self._ask(message)).assignment) is None:
            return None, None
        return model, sum(weight for literal, weight in wanted.items() if model[abs(literal) - 1] != literal)

    def _prove(self) -> Dialogue[list[str]]:
        if self._formula.is_renumbered:
            raise NotPossible("a proof cannot speak of cardinality constraints; add them as clauses")
        if self.get_status() is not False:
            return []
        message = self._message(self._assumptions)
        message.query.proof, message.query.solver = True, "cadical"  # Its lemmas are RUP, and rest on no assumption.
        events = yield Query(message, Retries(self._retries, self.timeout))
        _raise_if_cut_short(result := wire.result_from_events(events))
        lines = b"".join(event.proof for event in events).decode().splitlines()
        return lines[:-1] if result.core else lines  # The empty clause would need the assumptions.

    def _block_model(self, projection: list[int]) -> list[int]:
        assert self.result
        if max(projection, default=0) > self.result.variables:
            raise InvalidInput("the projection has a variable outside the model")
        model = self.get_model() or []
        model = [model[variable - 1] for variable in projection] or model
        self.add_clause([-literal for literal in model])
        return model

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Two dialogues at once would take each other's answers from the one stream."""
        forks.check()
        if not self._solving.acquire(blocking=False):
            raise NotPossible("the session is already solving; give each thread or task a session of its own")
        try:
            yield
        finally:
            self._solving.release()

    def _messages(self, query: Query) -> Iterator[pb.SessionRequest]:
        """What this stream has not had yet, with the query as the last message."""
        phases = self._formula.phases if self._sent is None else self._unsent_phases
        literals, sent, last = self._formula.literals, self._sent or 0, query.message
        self._unsent_phases, self._sent = {}, len(literals)
        yield from (pb.SessionRequest(phases=part) for part in in_chunks(packed(phases.values())))
        while len(literals) - sent > CHUNK_BYTES:
            yield pb.SessionRequest(literals=bytes(literals[sent : sent + CHUNK_BYTES]))
            sent += CHUNK_BYTES
        last.literals, last.query.timeout_seconds = bytes(literals[sent:]), query.retries.time_left or 0
        yield last

    def _start(self, timeout: float | None) -> Retries:
        self._seconds = 0.0
        return Retries(self._retries, checked_timeout(self.timeout if timeout is None else timeout))

    def _message(self, assumptions: list[int], **question: Any) -> pb.SessionRequest:
        self.sync_vars()
        sent = self._formula.sent(assumptions)
        query = pb.Options(assumptions=sent, variables=self._formula.least_sent_variables)
        return pb.SessionRequest(query=query, parameters=self._parameters, **question)

    def _ask(self, message: pb.SessionRequest) -> Dialogue[Result]:
        result = self._read(message, (yield Query(message, self._start(None))))
        _raise_if_cut_short(result)
        return result

    def _read(self, message: pb.SessionRequest, events: list[pb.SolveEvent]) -> Result:
        result = self._formula.own_result(wire.result_from_events(events))
        self._seconds += result.seconds
        self._all_seconds += result.seconds
        if findings := result.findings:
            self._work.update(findings.work)
            if findings.ignored_parameters:
                warnings.warn(
                    f"a session's CaDiCaL does not take {', '.join(findings.ignored_parameters)}", stacklevel=1
                )
        elif not result.reason and (message.WhichOneof("question") or message.parameters or self._formula.phases):
            raise NotPossible("the daemon is too old for budgets, phases, parameters and propagation")
        return result


def checked_projection(projection: Iterable[int]) -> list[int]:
    variables = list(projection)
    if min(variables, default=1) < 1 or len(set(variables)) < len(variables):
        raise InvalidInput("a projection is distinct positive variables")
    return variables


def _raise_if_cut_short(result: Result) -> None:
    if result.reason:
        causes = [result.reason.name.lower(), *result.warnings]
        raise Undecided(f"no answer ({'; '.join(causes)}); the session can go on")
