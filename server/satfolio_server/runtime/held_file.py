"""A memory file that the ledger counts."""

import os
from typing import Self

from satfolio_server.formula import memory_file
from satfolio_server.runtime.ledger import Ledger


class HeldFile:
    def __init__(self, ledger: Ledger, descriptor: int | None = None) -> None:
        self.descriptor = memory_file.create() if descriptor is None else descriptor
        self.size = 0
        self._ledger = ledger

    def append(self, data: bytes) -> None:
        self._ledger.grow_file(self.size, len(data), is_upload=True)
        offset, self.size = self.size, self.size + len(data)
        memory_file.write_at(self.descriptor, data, offset)

    def count(self, growth: int) -> None:
        """Account for bytes that a worker wrote."""
        self._ledger.grow_file(self.size, growth)
        self.size += growth

    def share(self) -> "HeldFile":
        """The same content, for a holder that outlives this one."""
        self._ledger.grow_file(0, self.size)
        shared = HeldFile(self._ledger, os.dup(self.descriptor))
        shared.size = self.size
        return shared

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self._ledger.drop_file(self.size)
            self.descriptor = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
