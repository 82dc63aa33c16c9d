"""Reads a CSV table with a row for each instance, as scripts and spreadsheets save it."""

import csv
import io
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError
from satfolio_models.tables.matching import warn

_MISSING = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_SURELY_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+)(e[-+]?\d+)?")
_INSTANCE_HEADERS = ("instance", "instance_id")
_OTHER_INSTANCE_HEADERS = ("id", "name", "file", "filename", "formula", "benchmark", "problem")
_ROW_NUMBER_HEADER = re.compile(r"|Unnamed: [\d.]+|index|level_0|X(\.\d+)?|\.\.\.\d+|#")
"""None, or what pandas and R call that column once they have read it back."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[str]
    """Without the column that names the instance."""
    rows: dict[str, list[str]]
    lines: dict[str, int]

    def numbers(self, also_missing: frozenset[str] = frozenset()) -> Array:
        """1,234 may be either of two numbers, so a comma counts as decimal only if some cell proves that it is."""
        cells = [cell.lower() for row in self.rows.values() for cell in row]
        decimal_comma = any(map(_SURELY_DECIMAL_COMMA.fullmatch, cells)) and not any("." in cell for cell in cells)

        def number(instance: str, column: str, cell: str) -> float:
            text = cell.lower().replace("\N{MINUS SIGN}", "-")
            if text in _MISSING or text in also_missing:
                return math.nan
            if not _NUMBER.fullmatch(text := text.replace(",", ".") if decimal_comma else text):
                where = f"{self.path}: line {self.lines[instance]}, column {column!r}"
                raise DataError(
                    f"{where}: {cell!r} is not a plain number; write it like 1234.5 with no unit, or drop the column"
                )
            return float(text)

        return np.array(
            [[number(i, *cell) for cell in zip(self.columns, row, strict=True)] for i, row in self.rows.items()]
        )


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the empty cells that spreadsheets add at the end."""
        return max(position for position, cell in enumerate(self.cells, 1) if cell)


def read_sheet(path: Path) -> Sheet:
    header, *body = _table_rows(path)
    names, skipped = header.cells[: header.width], 0
    # R's write.table gives its row numbers no header cell at all.
    if all(len(row.cells) > len(header.cells) for row in body) and _holds_row_numbers(["", *names], body, 0):
        names = ["", *names]
    for row in body:
        if not row.width <= len(names) <= len(row.cells):
            count = max(row.width, min(len(row.cells), len(names)))
            raise DataError(f"{path}: line {row.line} has {count} cells, but the header has {len(names)}")
        if re.search("[\n\0]", "".join(row.cells)):
            raise DataError(f"{path}: the row that ends at line {row.line} has an unclosed quote or binary data")
    while _holds_row_numbers(names, body, skipped):
        skipped += 1
    named = [at for at, name in enumerate(names) if name.lower() in _INSTANCE_HEADERS]
    instance_column = named[0] if named else skipped
    if not names[instance_column] and all(row.cells[instance_column].isdecimal() for row in body):
        warn(f"{path} has no column of names, so the numbers in its first column are taken as the instances' names")
    kept = [at for at in range(skipped, len(names)) if at != instance_column]
    sheet = Sheet(path, [names[at] for at in kept], {}, {})
    if all(_is_number(name) for name in sheet.columns):
        raise DataError(f"{path}: line {header.line} holds numbers, where a header with names is needed")
    if "" in sheet.columns or len(set(sheet.columns)) < len(sheet.columns):
        raise DataError(f"{path}: line {header.line} has an empty or repeated column name")
    for line, cells in body:
        if not (instance := cells[instance_column]) or instance in sheet.rows:
            raise DataError(f"{path}: line {line} has an empty or repeated instance name, {instance!r}")
        sheet.rows[instance], sheet.lines[instance] = [cells[at] for at in kept], line
    return sheet


def _holds_row_numbers(names: list[str], body: list[_Row], column: int) -> bool:
    """pandas and R save their row numbers before the data. They are left out if a later column names the instances."""
    if len(names) < column + 3 or not _ROW_NUMBER_HEADER.fullmatch(names[column]):
        return False
    if not all(row.cells[column].isdecimal() for row in body):
        return False
    following = [row.cells[column + 1] for row in body]
    return (
        any(name.lower() in _INSTANCE_HEADERS for name in names[column + 1 :])
        or names[column + 1].lower() in _OTHER_INSTANCE_HEADERS
        or (len(set(following)) == len(following) and not any(map(_is_number, following)))
        or _holds_row_numbers(names, body, column + 1)
    )


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.lower().replace(",", ".")))


def _table_rows(path: Path) -> list[_Row]:
    """The header and what follows it, without a title, comments and empty rows."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        rows = max((_filled_rows(text, delimiter) for delimiter in "\t;,|"), key=_rows_of_commonest_width)
    except (UnicodeError, csv.Error) as error:
        raise DataError(f"{path} is not CSV in UTF-8; save it as that ({error})") from None
    rows = [row for row in rows if row.width > 1 or not row.cells[0].startswith("#")]
    if len(rows := list(itertools.dropwhile(lambda row: row.width == 1, rows))) < 2:
        raise DataError(f"{path} needs a header, and then a row for each instance with its name first")
    return rows


def _filled_rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = (_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [row for row in rows if any(row.cells)]


def _rows_of_commonest_width(rows: list[_Row]) -> int:
    return max(Counter(row.width for row in rows if row.width > 1).values(), default=0)
