"""Feeds seeded mutations of inputs to the readers, which must agree with plain ones or raise a user's error.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(mktemp -d) python -m tests.server.formula.fuzzing COUNT [SEED]

The cache must be one of its own, since numba would load kernels that were compiled without the checks.
"""

import bz2
import codecs
import gzip
import io
import lzma
import re
import struct
import sys
from collections import Counter
from random import Random

from satfolio_server.errors import InputError, LimitError
from satfolio_server.formula import compression
from satfolio_server.formula import flat as flat_reader
from satfolio_server.formula.dimacs import read_dimacs
from satfolio_server.formula.shape import Limits
from satfolio_server.formula.stored import map_formula
from tests.support.formulas import clauses_as_sent, flat, holding, messy_assumptions, messy_formula, units

LIMITS = Limits(variables=100_000, unpacked_bytes=2**20, stored_bytes=2**20)
CODECS = [
    (gzip.decompress, lambda data: gzip.compress(data, mtime=0)),
    (bz2.decompress, lambda data: bz2.compress(data, 1)),
    (lzma.decompress, lambda data: lzma.compress(data, preset=0)),
    (lzma.decompress, lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0)),
    (compression.zstd.decompress, compression.zstd.compress),
]
GAPS = (
    [b" "] * 40
    + [b"\n"] * 8
    + [b"\r\n", b"\r", b"\t", b"\v\f", b" c 1 0\n", b"c 1\n", b"\nC" + b"7" * 200 + b" \xff 5\r"]
)
ODD_TEXT = [
    *b"0 - + -0 +0 00 c p % x e . \x1a \x00 \xff 100000 100001 -2147483648 4294967297".split(),
    *(b" ", b"\n", b"\r", b" 0 ", b"\n%\n", b"\np cnf 40 3\n", b"9" * 18, b"9" * 19, b"0" * 17, b"1" * 150),
    codecs.BOM_UTF8,
]
ODD_WORDS = [struct.pack("<i", word) for word in (0, 31, 32, -100_000, 100_001, 2**31 - 1, -(2**31))]


def mutated(random, data, odd_pieces, step=1):
    data = bytearray(data)
    for _ in range(random.choice((0, 0, 1, 1, 1, 2, 5))):
        start = random.randrange(0, len(data) + 1, step)
        end = start + random.choice((0, step, step, 1, 4 * step, len(data)))
        data[start:end] = random.choice(
            (b"", random.randbytes(step), data[start:end] * 2, *random.choices(odd_pieces, k=3))
        )
    return bytes(data)


def some_text(random, clauses):
    header = b"p cnf %d %d" % (random.randint(30, 50), max(0, len(clauses) + random.choice((0, 0, 0, 0, -1, 1))))
    start = random.choice((b"", b"", codecs.BOM_UTF8, b"c first\n"))
    start += random.choice((b"", header + b"\n", header + b"\n", header.upper() + b" c sizes\r"))
    words = (b"%d%s" % (literal, random.choice(GAPS)) for clause in clauses for literal in (*clause, 0))
    return start + b"".join(words) + random.choice((b"", b"", b"", b"\n%\n0\n", b"\x1a"))


def clauses_of(literals):
    """The last is the open one."""
    clauses = [[]]
    for literal in literals:
        if literal:
            clauses[-1].append(literal)
        else:
            clauses.append([])
    return clauses


def plain_dimacs(text, relaxed):
    """The clauses and the declared variables, or None for a text that has to be refused."""
    literals, header, has_ended = [], None, False
    for line in re.split(rb"[\r\n]", text.removeprefix(codecs.BOM_UTF8)):
        words = re.sub(rb"(?i)(?<=\d)c", b" c", line).split()
        while words and re.fullmatch(rb"(?!-0+$)[-+]?\d{1,18}", words[0]):
            literal = int(words.pop(0))
            if literal and has_ended:
                return None
            literals += [] if has_ended else [literal]
        if words in ([b"%"], [b"\x1a"]):
            has_ended = True
        elif stated := re.fullmatch(rb"(?i)p cnf (\d{1,30}) (\d{1,30})( c.*)?", b" ".join(words)):
            if header or literals:
                return None
            header = int(stated[1]), int(stated[2])
        elif words and words[0][0] not in b"cC":
            return None
    *clauses, rest = clauses_of(literals)
    variables, count = header or (0, 0)
    if not (header or literals) or ((rest or len(clauses) < count) and not relaxed):
        return None
    return [*clauses, rest] if rest else clauses, variables


def plain_literals(data):
    if len(data) % 4:
        return None
    *clauses, rest = clauses_of(literal for (literal,) in struct.iter_unpack("<i", data))
    return None if rest else (clauses, 0)


def completed(reading, assumptions):
    if reading is None:
        return None
    clauses = reading[0] + units(assumptions)
    variables = max([reading[1], *(abs(literal) for clause in clauses for literal in clause)])
    return (clauses, variables) if variables <= LIMITS.variables else None


def outcome(read, data, option, assumptions):
    with holding() as file:
        try:
            shape = read(io.BufferedReader(io.BytesIO(data)), file, LIMITS, option, assumptions)
        except (InputError, LimitError):
            return None
        formula = map_formula(file)
    clauses = clauses_as_sent(formula)
    assert (shape.clauses, shape.has_empty_clause) == (len(clauses), [] in clauses)
    assert formula.sent_numbers.tolist() == sorted({abs(literal) for clause in clauses for literal in clause})
    return clauses, shape.declared_variables


def try_one(random):
    """Returns the kind of input, and whether it was read."""
    compression.BLOCK_BYTES = flat_reader.BLOCK_BYTES = random.choice((4 * random.randint(16, 64), 2**18))
    clauses, kind = messy_formula(random, 4), random.choice(("text", "text", "text", "packed", "literals"))
    assumptions, relaxed = messy_assumptions(random, clauses), random.random() < 0.5
    if kind == "literals":
        data = mutated(random, flat(clauses), ODD_WORDS, step=4)
        found, expected = outcome(flat_reader.read_literals, data, 0, assumptions), plain_literals(data)
    else:
        data = text = mutated(random, some_text(random, clauses), ODD_TEXT)
        is_damaged = False
        if kind == "packed":
            unpack, pack = random.choice(CODECS)
            data = mutated(random, packed := pack(text), ODD_TEXT)
            is_damaged = data != packed
        found = outcome(read_dimacs, data, relaxed, assumptions)
        if is_damaged:
            if found is None:
                return kind, False
            try:
                text = unpack(data)
            except (OSError, lzma.LZMAError, compression.zstd.ZstdError):  # With its mark lost, it is a text.
                text = data
        expected = plain_dimacs(text, relaxed)
    assert found == completed(expected, assumptions), (data, relaxed, compression.BLOCK_BYTES, found, expected)
    return kind, found is not None


def main(count, seed=0):
    random = Random(seed)
    tally = Counter(try_one(random) for _ in range(count))
    for (kind, was_read), times in sorted(tally.items()):
        print(kind, "read" if was_read else "refused", times)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
