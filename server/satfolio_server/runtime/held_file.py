"""A memory file that the ledger counts."""

import os
from typing import Self

from satfolio_server.formula import memory_file
from satfolio_server.runtime.ledger import Ledger


class HeldFile:
    def __init__(self, ledger: Ledger) -> None:
        self.descriptor = memory_file.create()
        self.size = 0
        self._ledger = ledger

    def append(self, data: bytes) -> None:
        offset = self.size
        self.count(len(data))
        memory_file.write_at(self.descriptor, data, offset)

    def count(self, growth: int) -> None:
        """Account for bytes that a worker wrote."""
        self._ledger.grow_file(self.size, growth)
        self.size += growth

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self._ledger.drop_file(self.size)
            self.descriptor = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
