"""A memory file that the ledger counts."""

import os
from typing import Self

from satfolio_server.formula import memory_file
from satfolio_server.runtime.account import Account


class HeldFile:
    def __init__(self, account: Account, descriptor: int | None = None) -> None:
        self.descriptor = memory_file.create() if descriptor is None else descriptor
        self.size = 0
        self._account = account

    def append(self, data: bytes) -> None:
        self._account.grow(len(data), is_upload=True)
        offset, self.size = self.size, self.size + len(data)
        memory_file.write_at(self.descriptor, data, offset)

    def count(self, growth: int, is_result: bool = False) -> None:
        """Account for bytes that a worker wrote. A result is kept even where other files would be refused."""
        (self._account.adjust if is_result else self._account.grow)(growth)
        self.size += growth

    def share(self) -> "HeldFile":
        """The same content, for a holder that outlives this one's request."""
        account = Account(self._account.ledger, self._account.caller)
        account.ledger.check_room(account, self.size)
        shared = HeldFile(account, os.dup(self.descriptor))
        shared.count(self.size)
        return shared

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self._account.adjust(-self.size)
            self.descriptor = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
