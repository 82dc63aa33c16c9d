"""The blocking client."""

import contextlib
from collections.abc import Iterator
from typing import Self

import grpc

from satfolio_client import wire
from satfolio_client.errors import translate
from satfolio_client.results import Explanation, Result
from satfolio_client.upload import Formula, Upload
from satfolio_client.v1.satfolio_pb2_grpc import SolverStub


@contextlib.contextmanager
def naming_the_cause(upload: Upload, address: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise upload.read_error or translate(error, address) from None


class Client:
    """A connection to a daemon. It is safe to share between threads."""

    def __init__(self, address: str = wire.DEFAULT_ADDRESS) -> None:
        self._address = address
        self._channel = grpc.insecure_channel(address, wire.CHANNEL_OPTIONS)
        self._stub = SolverStub(self._channel)

    def solve(
        self,
        formula: Formula,
        timeout: float | None = None,
        *,
        solver: str | None = None,
        relaxed: bool = False,
        variables: int = 0,
    ) -> Result:
        """Solve a formula within `timeout` seconds, or the daemon's default.

        `solver` runs only that one. `relaxed` reads DIMACS that seems to be cut short.
        With clauses, `variables` makes the assignment cover at least that many.
        """
        upload = Upload(formula, timeout, solver, relaxed, variables)
        with naming_the_cause(upload, self._address):
            if (request := upload.as_one_message()) is not None:
                return wire.result_from(self._stub.Solve(request, timeout=upload.deadline))
            call = self._stub.SolveChunked(upload.chunks(), timeout=upload.deadline)
            try:
                return wire.result_from_events(call)
            finally:
                call.cancel()  # After Ctrl-C, this frees the daemon's core.

    def explain(self, formula: Formula, timeout: float | None = None, *, relaxed: bool = False) -> Explanation:
        """What `solve` would do with the formula and this timeout, and why."""
        upload = Upload(formula, timeout, None, relaxed, 0)
        with naming_the_cause(upload, self._address):
            return wire.explanation_from(self._stub.Explain(upload.chunks(), timeout=upload.deadline))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
