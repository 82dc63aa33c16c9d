"""Reads DIMACS CNF as people really save it, and names the cause when a file is something else."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from satfolio_server.errors import InputError
from satfolio_server.formula import scanner
from satfolio_server.formula.builder import FormulaBuilder, check_variable
from satfolio_server.formula.compression import unpacked_blocks
from satfolio_server.formula.shape import Limits, Shape
from satfolio_server.jit.kernels import Array

_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_HEADER = re.compile(rb"p\s+cnf\s+(\d{1,30})\s+(\d{1,30})\s*(c.*)?", re.IGNORECASE)
_LONGEST_HEADER = 100
_LARGE_LITERAL = re.compile(rb"[-+]?([1-9]\d{0,29})([\scC]|$)")
_OTHER_FORMATS = [
    (re.compile(pattern, re.IGNORECASE), cause)
    for pattern, cause in [
        (rb"p\s+wcnf|h\s+-?\d", "this is WCNF (MaxSAT), not CNF"),
        (rb"[ae]\s+\d", "this is QDIMACS (a quantified formula), not CNF"),
        (rb"x\s*-?\d", "XOR clauses are not supported; encode them as CNF"),
        (rb"a[ai]g\s+\d", "this is AIGER (a circuit), not CNF"),
        (rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff", "this is UTF-32 text; save it as UTF-8 or ASCII"),
        (rb"\xff\xfe|\xfe\xff", "this is UTF-16 text; save it as UTF-8 or ASCII"),
        (rb".{0,200}\x00", "this is binary data or UTF-16, not DIMACS text"),
        (rb"p\s", "the header should read 'p cnf VARIABLES CLAUSES'"),
    ]
]


def read_dimacs(
    stream: io.BufferedReader, target: int, limits: Limits, relaxed: bool, assumptions: Sequence[int] = ()
) -> Shape:
    """Parse the stream into the memory file `target`."""
    reader = _Reader(FormulaBuilder(target, limits), limits)
    for text in cut_between_words(unpacked_blocks(stream, limits)):
        reader.read(text)
    return reader.finish(relaxed, assumptions)


def cut_between_words(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Pieces that end with a blank, and with a whole line unless the line is longer than a block."""
    rest = b""
    for index, block in enumerate(blocks):
        text = rest + block if index else block.removeprefix(codecs.BOM_UTF8)
        cut = 1 + max(text.rfind(b"\n"), text.rfind(b"\r"))
        if index and not cut and len(text) > _LONGEST_HEADER:
            cut = 1 + max(map(text.rfind, b" \t\v\f"))
            if not cut:  # No number is this long: a comment, or an error.
                text, cut = text + b" ", len(text) + 1
        rest = text[cut:]
        yield text[:cut]
    if rest:
        yield rest + b" "


class _Reader:
    def __init__(self, builder: FormulaBuilder, limits: Limits) -> None:
        self._builder = builder
        self._limits = limits
        self._state = scanner.new_state()
        self._header: tuple[int, int] | None = None
        self._trailer_line = 0
        self._all_start_positive = True
        self._has_longer_clause = False

    def read(self, text: bytes) -> None:
        view = np.frombuffer(text, np.uint8)
        literals = np.empty(len(text) // 2, np.int32)
        position = 0
        while position < len(text):
            position, count = scanner.scan(view, position, self._state, self._limits.variables, literals)
            if not self._trailer_line:
                self._watch_for_weights(literals[:count])
                self._builder.append(literals[:count])
            elif literals[:count].any():
                raise InputError(f"line {self._trailer_line}: '%' ends a formula, but clauses follow it")
            if position < len(text) and (line := _REST_OF_LINE.match(text, position)):
                position += self._read_special(line[0])

    def _watch_for_weights(self, literals: Array) -> None:
        """Soft clauses in WCNF have no header and start with a weight, so they can pass for CNF."""
        if not self._header and self._all_start_positive and len(literals):
            starts_clause = np.append(not self._builder.clause_is_open, literals[:-1] == 0)
            self._all_start_positive = bool((literals[starts_clause] > 0).all())
            self._has_longer_clause |= bool(literals[~starts_clause].any())

    def _read_special(self, words: bytes) -> int:
        """Reads the line at which the scanner stopped, and returns how many bytes it took.

        A comment is left to the scanner, since it may go on in the next piece.
        """
        line = scanner.line_number(self._state)
        if header := _HEADER.fullmatch(words):
            if self._header or self._builder.clauses or self._builder.clause_is_open:
                raise InputError(f"line {line}: a header in the middle; a file holds only one formula")
            self._header = int(header[1]), int(header[2])
            check_variable(self._header[0], self._limits, f"line {line}: ")
            return header.end(2)
        if words.rstrip() in (b"%", b"\x1a"):  # SATLIB's trailer, and the end-of-file mark of DOS.
            self._trailer_line = line
            return len(words)
        if literal := _LARGE_LITERAL.match(words):
            check_variable(int(literal[1]), self._limits, f"line {line}: ")
        found = words.split()[0][:20].decode(errors="replace")
        causes = (cause for pattern, cause in _OTHER_FORMATS if pattern.match(words))
        raise InputError(f"line {line}: " + next(causes, f"expected a literal, but found {found!a}"))

    def finish(self, relaxed: bool, assumptions: Sequence[int]) -> Shape:
        builder = self._builder
        clauses = builder.clauses + builder.clause_is_open
        if not self._header and not clauses:
            raise InputError("line 1: the input is empty: it has no 'p cnf' header and no clause")
        stated_variables, stated_clauses = self._header or (builder.highest_variable, clauses)
        counts = f"the header says {stated_clauses} clauses, but there are {clauses}"
        warnings = [counts] if clauses < stated_clauses else []
        if builder.clause_is_open:
            warnings.append("the last clause does not end with 0")
        if warnings and not relaxed:
            cause = ", and ".join(warnings)
            raise InputError(f"{cause}: the file may be cut short (--relaxed reads it as it is)")
        if clauses > stated_clauses:
            warnings.append(counts)
        if builder.highest_variable > stated_variables:
            highest = builder.highest_variable
            warnings.append(f"the header says {stated_variables} variables, but there are {highest}")
        if not self._header and self._all_start_positive and self._has_longer_clause:
            warnings.append(
                "there is no header and every clause starts with a positive number, as in WCNF (MaxSAT); "
                "it was read as CNF, which the header 'p cnf VARIABLES CLAUSES' would confirm"
            )
        return builder.finish(stated_variables, warnings, assumptions)
