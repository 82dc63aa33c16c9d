"""`solve_many` without its waiting, so that the blocking and the asyncio client share it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Protocol, Self, TypeVar

from satfolio_client import calls
from satfolio_client.errors import InvalidInput, SatfolioError
from satfolio_client.options import SolveOptions, reusable
from satfolio_client.reading import Formula
from satfolio_client.results import Result

Outcome = tuple[int, Result | SatfolioError | OSError]
"""A formula's position, and its result or error."""


class _Pending(Protocol):
    """A thread pool's future, or an asyncio task."""

    def result(self) -> Result: ...
    def cancel(self) -> bool: ...


Pending = TypeVar("Pending", bound=_Pending)


def concurrency_to_fill(daemons: int, workers: int, options: SolveOptions) -> int:
    """How many solves at a time fill the daemons, if each has this many workers."""
    return max(1, daemons * workers // max(1, options.get("cores", 1)))


class Batch(Generic[Pending]):
    """Keeps `concurrency` solves running, and takes no formula before its turn."""

    def __init__(
        self,
        formulas: Iterable[Formula],
        timeout: float | None,
        options: SolveOptions,
        concurrency: int,
        start: Callable[[calls.Call[Result]], Pending],
    ) -> None:
        if concurrency < 1:
            raise InvalidInput(f"the concurrency cannot be {concurrency}")
        options = reusable(options)
        self._waiting = enumerate(calls.Solve(formula, timeout, options) for formula in formulas)
        self._concurrency = concurrency
        self._start = start
        self._running: dict[Pending, tuple[int, calls.Solve]] = {}

    def refill(self) -> list[Pending]:
        """Returns all that run now; none once the batch is done."""
        for position, call in itertools.islice(self._waiting, self._concurrency - len(self._running)):
            self._running[self._start(call)] = position, call
        return list(self._running)

    def outcomes(self, ended: Iterable[Pending]) -> Iterator[Outcome]:
        for pending in ended:
            position, _ = self._running.pop(pending)
            try:
                outcome: Outcome = position, pending.result()
            except (SatfolioError, OSError) as error:
                outcome = position, error
            yield outcome

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pending, (_position, call) in self._running.items():
            pending.cancel()
            call.stop_reading()
