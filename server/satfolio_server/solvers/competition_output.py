"""Keeps the `s` and `v` lines of a solver's output, in bounded memory however much it prints."""

import re

import numpy as np

from satfolio_server.formula import scanner
from satfolio_server.jit.kernels import Array
from satfolio_server.text.sizes import MIB

_ANSWER_LINE = re.compile(rb"^([sv])[ \t](.*)$", re.MULTILINE)
_BYTES_PER_VARIABLE = 32


class CompetitionOutput:
    def __init__(self, variables: int) -> None:
        self.statuses: set[bytes] = set()
        self._values = bytearray()
        self._open_line = bytearray()
        self._room = MIB + _BYTES_PER_VARIABLE * variables

    def feed(self, data: bytes) -> None:
        whole_lines, line_end, rest = data.rpartition(b"\n")
        if line_end:
            for kind, text in _ANSWER_LINE.findall(bytes(self._open_line) + whole_lines):
                self._room -= len(text) + 1
                if kind == b"s":
                    self.statuses.add(text.strip())
                else:
                    self._values += text + b" "
            self._open_line.clear()
        self._open_line += rest
        if not self._open_line.startswith((b"s", b"v")):
            del self._open_line[1:]
        if len(self._open_line) > self._room:
            raise ValueError("the solver printed more 's' and 'v' text than any answer needs")

    def literals(self) -> Array:
        text = np.frombuffer(bytes(self._values), np.uint8)
        literals = np.empty(len(text) // 2, np.int32)
        _, count = scanner.scan(text, 0, scanner.new_state(), 2**31 - 1, literals)
        return literals[:count]
