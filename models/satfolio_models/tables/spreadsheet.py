"""Reads a CSV table of one row an instance, as scripts and spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from satfolio_models.basics import Array
from satfolio_models.errors import DataError

_MISSING = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_SURELY_DECIMAL_COMMA = re.compile(r"[-+]?(\d+,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+)(e[-+]?\d+)?")


@dataclass(frozen=True)
class Sheet:
    path: Path
    columns: list[str]
    """Without the first, which names the instance."""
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


def read_sheet(path: Path) -> Sheet:
    try:
        text = path.read_text(encoding="utf-8-sig")
        rows = max((_filled_rows(text, delimiter) for delimiter in "\t;,|"), key=_table_like)
    except (UnicodeError, csv.Error) as error:
        raise DataError(f"{path} is not CSV in UTF-8; save it as that ({error})") from None
    rows = [row for row in rows if not row[1][0].startswith("#") or len(row[1]) > 1]
    header = next((number for number, (_, cells) in enumerate(rows) if len(cells) > 1), len(rows))  # After any title.
    if header + 1 >= len(rows):
        raise DataError(f"{path} needs a header, and then a row for each instance with its name first")
    names, *body = _instances_first(rows[header:])
    sheet = Sheet(path, names[1][1:], {}, {})
    if all(_NUMBER.fullmatch(name.replace(",", ".")) for name in sheet.columns):
        raise DataError(f"{path}: line {rows[header][0]} holds numbers, where a header with names is needed")
    if "" in sheet.columns or len(set(sheet.columns)) < len(sheet.columns):
        raise DataError(f"{path}: line {rows[header][0]} has an empty or repeated column name")
    for line, (instance, *cells) in body:
        if len(cells) > len(sheet.columns):
            raise DataError(f"{path}: line {line} has {len(cells)} values for {len(sheet.columns)} columns")
        if not instance or instance in sheet.rows:
            raise DataError(f"{path}: line {line} has an empty or repeated instance name, {instance!r}")
        sheet.rows[instance], sheet.lines[instance] = cells + [""] * (len(sheet.columns) - len(cells)), line
    return sheet


def _instances_first(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Moves a column headed `instance` or `instance_id` to the front."""
    headers = [name.lower() for name in rows[0][1]]
    at = next((headers.index(name) for name in ("instance", "instance_id") if name in headers), 0)
    return [(line, ["".join(cells[at : at + 1]), *cells[:at], *cells[at + 1 :]]) for line, cells in rows]


def _filled_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows and empty cells at the end."""
    reader, rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), []
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((reader.line_num, cells))
    return rows


def _table_like(rows: list[tuple[int, list[str]]]) -> int:
    """How many rows have the commonest width."""
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)
