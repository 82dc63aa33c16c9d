import bz2
import gzip
import lzma
import os
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import pytest

from satfolio_server.errors import InputError, LimitError
from satfolio_server.formula import compression
from satfolio_server.formula.assignment import checked_bitmap
from satfolio_server.formula.writer import dimacs_blocks
from tests.support.formulas import LIMITS, clauses_as_sent, dimacs, messy_formula, parse, satisfies, stored

CLAUSES = [[1, -3], [2, 3, -1], [-2]]
CLEAN = dimacs(CLAUSES)
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE),
    "zstd": compression.zstd.compress,
}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        b"c old Mac\r" + CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b" ", b"\t"),
        b"\n\n  " + CLEAN.replace(b" ", b"   ").replace(b"\n", b" \n\n "),
        b"\xef\xbb\xbf" + CLEAN,
        b"c caf\xe9 \xff\x00 1 2 0\ncomment\n" + CLEAN + b"c the end",
        b"p cnf 3 3 c sizes\n1 -3 0 c first\n2\nc inside\n3 -1 0\n-2 0\n",
        b"p cnf 3 3\n1\n-3\n0 2 3 -1 0 -2\n0",
        b"p cnf 3 3c sizes\n1 -3 0c note 1 0\n2c\n3 -1 0C\r-2 0c",
        b"C LOUD\n" + CLEAN.upper(),
        CLEAN + b"%\n0\n\n",
        CLEAN + b"\x1a",
        b"+1 -3 0 2 03 -1 0 -2 0",
    ],
)
def test_ordinary_forms_read_as_the_clean_file(text):
    formula = parse(text)
    assert (clauses_as_sent(formula), formula.shape.declared_variables, formula.shape.warnings) == (CLAUSES, 3, ())


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_forms(name):
    packed = PACKERS[name](CLEAN)
    assert clauses_as_sent(parse(packed)) == CLAUSES
    with pytest.raises(InputError, match=f"{name} data ends early.*cut short"):
        parse(packed[:-5], relaxed=True)


def test_damaged_compression_is_named():
    packed = bytearray(gzip.compress(CLEAN))
    packed[-6] ^= 1
    with pytest.raises(InputError, match="gzip data is damaged"):
        parse(bytes(packed))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "empty"),
        (b"cat\ncow\n", "no 'p cnf' header and no clause"),
        (b"alpha\nbeta\n", "line 1: expected a literal, but found 'alpha'"),
        (b"c\r\np cnf 2 1\r\n1 2.5 0\r\n", "line 3: .* '2.5'"),
        (b"c\rp cnf 2 1\r1 - 2 0\r", "line 3: .* '-'"),
        (b"p cnf 2 1\n1-2 0\n", "line 2: .* '1-2'"),
        (b"p cnf 2 1\n1 -0\n", "line 2: .* '-0'"),
        (b"c\np wcnf 2 1 9\n9 1 0\n", "line 2: this is WCNF"),
        (b"h 1 2 0\n3 -1 0\n", "line 1: this is WCNF"),
        (b"p cnf 2 1\na 1 0\ne 2 0\n1 2 0\n", "line 2: this is QDIMACS"),
        (b"p cnf 2 1\nx1 -2 0\n", "line 2: XOR"),
        (b"p cnf 2\n1 0\n", "line 1: the header should read"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (CLEAN.decode().encode("utf-32"), "UTF-32"),
        (b"aag 1 1 0 1 0\n2\n2\n", "AIGER"),
        (b"1 0c note\n2 0x\n", "line 2: .* '0x'"),
        (b"7z\xbc\xaf\x27\x1c\x00\x04", "a 7z archive; unpack it"),
        (b"Rar!\x1a\x07\x01\x00", "a RAR archive"),
        (b"\x04\x22\x4d\x18\x64\x40", "LZ4 data"),
        (b"\x1f\x9d\x90p", "compress"),
        (gzip.compress(lzma.compress(CLEAN), mtime=0), "xz data inside gzip"),
        (CLEAN + CLEAN, "line 5: a header in the middle"),
        (b"1 0\n%\n-1 0\n", "line 2: '%' ends a formula"),
        (b"p cnf 3 5\n1 2 0\n-2 3 0\n", "says 5 clauses, but there are 2: the file may be cut short"),
        (b"p cnf 3 2\n1 2 0\n-2 3", "does not end with 0: the file may be cut short"),
    ],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("form", "message"), [("zip", "a zip archive;"), ("tar", "a tar archive;"), ("xztar", "a tar archive inside xz;")]
)
def test_an_archive_is_named_even_if_it_starts_like_a_comment(tmp_path, form, message):
    (tmp_path / "clean.cnf").write_bytes(CLEAN)
    with pytest.raises(InputError, match=message):
        parse(Path(shutil.make_archive(tmp_path / "packed", form, tmp_path, "clean.cnf")).read_bytes())


@pytest.mark.parametrize(
    ("text", "may_be_wcnf"),
    [
        (b"c soft clauses\n" + b"3 1 -2 0\n1 -1 0\n" * 9, True),
        (b"3 1 -2 0\n" * 9 + b"-1 2 0\n3 1 0\n", False),
        (b"p cnf 3 1\n3 1 -2 0\n", False),
        (b"1 0\n2 0\n", False),
    ],
)
def test_what_could_be_soft_clauses_gets_a_warning(monkeypatch, text, may_be_wcnf):
    monkeypatch.setattr(compression, "BLOCK_BYTES", 20)
    assert ["WCNF" in warning for warning in parse(text).shape.warnings] == [True] * may_be_wcnf


def test_relaxed_reads_a_cut_file_with_warnings():
    formula = parse(b"p cnf 3 5\n1 2 0\n-2 3", relaxed=True)
    assert clauses_as_sent(formula) == [[1, 2], [-2, 3]]
    assert len(formula.shape.warnings) == 2


def test_more_than_the_header_says_is_read_with_both_counts():
    shape = parse(b"p cnf 3 1\n1 -8 0\n8 9 0\n").shape
    assert (shape.clauses, shape.declared_variables) == (2, 9)
    assert shape.warnings == (
        "the header says 1 clauses, but there are 2",
        "the header says 3 variables, but there are 9",
    )


def test_sparse_numbers_are_made_compact():
    formula = parse(dimacs([[2**27, -5], [-(2**27), 70_000]]))
    assert formula.literals.tolist() == [3, -1, 0, -3, 2, 0]
    assert formula.sent_numbers.tolist() == [5, 70_000, 2**27]


@pytest.mark.parametrize(
    ("text", "limits", "name"),
    [
        (b"p cnf 99999999999 1\n1 0\n", LIMITS, "line 1: .*max-variables"),
        (b"1 0\n-2147483648 0\n", LIMITS, "line 2: .*max-variables"),
        (b"18446744073709551617 0\n", LIMITS, "max-variables"),
        (gzip.compress(b" " * 2**21), replace(LIMITS, unpacked_bytes=2**20), "max-unpacked"),
        (b"1 0\n" * 1000, replace(LIMITS, stored_bytes=1000), "memory-limit"),
    ],
    ids=["header", "literal", "overflow", "bomb", "stored"],
)
def test_limits_are_named(text, limits, name):
    with pytest.raises(LimitError, match=name):
        parse(text, limits=limits)


def test_a_block_may_end_anywhere(monkeypatch):
    random = Random(1)
    for _ in range(300):
        monkeypatch.setattr(compression, "BLOCK_BYTES", random.randint(20, 60))
        clauses = [*messy_formula(random), [], [1]]
        gaps = [" "] * 30 + ["\n", "\r\n", "\t", " c 1 0\n", "c" + "8" * 200 + " 1\n", "\nc" + "7" * 300 + " 5 0\r"]
        words = (f"{literal}{random.choice(gaps)}" for clause in clauses for literal in (*clause, 0))
        formula = parse(f"c\np cnf 40 {len(clauses)}\n{''.join(words)}".encode())
        assert clauses_as_sent(formula) == clauses
        assert formula.shape.has_empty_clause


def test_a_comment_after_the_header_may_be_longer_than_a_block():
    assert clauses_as_sent(parse(b"p cnf 2 1 c" + b" 1" * 2**19 + b"\n2 0\n")) == [[2]]


def test_the_stored_formula_is_sealed():
    with stored(CLEAN) as (file, _), pytest.raises(PermissionError):
        os.pwrite(file, b"\0", 0)


def test_written_text_reads_back():
    clauses = [[1, -10, 100], [], [-123456789 % 2**27, -99]]
    literals = np.array([literal for clause in clauses for literal in (*clause, 0)], np.int32)
    literals.flags.writeable = False
    assert clauses_as_sent(parse(b"".join(dimacs_blocks(literals, 2**27)))) == clauses


def test_the_check_agrees_with_a_plain_one():
    random, verdicts = Random(2), set()
    for _ in range(500):
        clauses = messy_formula(random, most_variables=4)
        formula = parse(dimacs(clauses))
        values = np.array([random.random() < 0.5 for _ in formula.sent_numbers], bool)
        expected = satisfies(clauses, np.where(values, 1, -1) * formula.sent_numbers)
        bitmap = checked_bitmap(formula, values)
        assert (bitmap is not None) == expected
        if expected:
            assert int.from_bytes(bitmap, "little") == sum(1 << int(v) - 1 for v in formula.sent_numbers[values])
        verdicts.add(expected)
    assert verdicts == {True, False}
