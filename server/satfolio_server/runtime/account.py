"""One request's part of the ledger."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from satfolio_server.runtime.ledger import Ledger


class Account:
    """Counts the request's files, and what the daemon's own process holds for it. Closing it frees what is left."""

    def __init__(self, ledger: "Ledger", caller: str = "", revoke: Callable[[Exception], None] | None = None) -> None:
        self.ledger = ledger
        self.caller = caller
        self.revoke = revoke
        """Ends the request with an error, to make room for another."""
        self.size = 0

    def grow(self, growth: int, is_upload: bool = False) -> None:
        """Raises LimitError if the request can never have so much, and OverloadError if it cannot now."""
        self.ledger.check_room(self, growth, is_upload)
        self.adjust(growth)

    def adjust(self, change: int) -> None:
        """Never refuses. For memory that is freed, or that holds finished work."""
        self.size += change
        self.ledger.record(self, change)

    @contextlib.contextmanager
    def holding(self, size: int) -> Iterator[None]:
        self.grow(size)
        try:
            yield
        finally:
            self.adjust(-size)

    def close(self) -> None:
        self.adjust(-self.size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
