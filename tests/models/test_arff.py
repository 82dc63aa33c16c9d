from random import Random

import arff as liac
import pytest

from satfolio_models.errors import DataError
from satfolio_models.tables.arff import format_arff, read_arff

HEADER = (
    "@relation r\n@attribute name string\n@attribute 'the size' real\n@attribute kind{small, 'very large'}\n@data\n"
)
AWKWARD = "ab01'\"\\%,{}?@ \t\n\r\x01\x0c\x85\N{LINE SEPARATOR}\N{LATIN SMALL LETTER E WITH ACUTE}"


def cells_of(tmp_path, content):
    (path := tmp_path / "table.arff").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row.cells for row in read_arff(path).rows]


def test_any_name_goes_to_and_from_liac_arff(tmp_path):
    random = Random(0)
    names = ["bob's.cnf", "?", "", *("".join(random.choices(AWKWARD, k=random.randint(1, 6))) for _ in range(2000))]
    rows = [*([name, name] for name in names), [None, None]]
    ours = format_arff("bob's runs", {"first name": "STRING", "again": "STRING"}, rows)
    assert liac.loads(ours.decode())["data"] == cells_of(tmp_path, ours) == rows

    # liac-arff does not quote these, and cannot read them back itself.
    rows = [row for row in rows if row[0] not in ("", "?") and not {"{", "}"} & set(row[0] or "")]
    theirs = liac.dumps({"relation": "r", "attributes": [("first name", "STRING"), ("again", "STRING")], "data": rows})
    assert cells_of(tmp_path, theirs) == rows


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("\"a, 'b'\" , 1 ,'very large'", ["a, 'b'", "1", "very large"]),
        ("'bob''s.cnf',?,small", ["bob's.cnf", None, "small"]),
        ("a\t1\tsmall", ["a", "1", "small"]),
        ("a,\t1,\tsmall\t% it's, a comment", ["a", "1", "small"]),
        ("50%.cnf,1,'small'% comment", ["50%.cnf", "1", "small"]),
        ("a,1,small, {5}", ["a", "1", "small"]),
        ("{0 'a}, b'}", ["a}, b", "0", "small"]),
        ("{0 a, 1 ?, 2 'very large'}, {2}", ["a", None, "very large"]),
    ],
)
def test_the_forms_of_a_row(tmp_path, line, cells):
    assert cells_of(tmp_path, HEADER + line) == [cells]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "'a,1,small", "line 6 has a quote that is not closed"),
        (HEADER + "a,1", "line 6 has 2 values for 3"),
        (HEADER + "{0 a, 3 b}", "line 6 has a value for column 3"),
        (HEADER + "{0 a, 1", "line 6 is not a well-formed sparse row"),
        (HEADER.replace("kind", "name"), "line 4 repeats the attribute"),
        (HEADER.replace("@data", "a,1,small"), "line 5 should be"),
        (HEADER.encode("utf-16"), "UTF-8"),
        ("", "no @DATA"),
    ],
)
def test_damage_is_named(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        cells_of(tmp_path, text)
