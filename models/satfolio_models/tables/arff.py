"""Reads and writes ARFF, Weka's table format. SciPy's reader has no string attributes, which every ASlib table has."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from satfolio_models.errors import DataError

Cell = str | None
"""None is a missing value, which ARFF writes as an unquoted `?`."""

_MISSING = "?"
# ARFF escapes a quote with a backslash. Our first release doubled it, which can mean nothing else.
_QUOTED = r"""'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*\""""
_VALUE = re.compile(
    rf"""[ ]* ( {_QUOTED} | (?!['"]) [^,\t]*? )
    (?: (?P<separator> \s*,\s* | [ ]*\t\s*(?!\s|%) )
      | \s*$
      | \s+%.* | (?<=['"])%.*  # Inside an unquoted value, % starts no comment.
    )""",
    re.VERBOSE,
)
_SPARSE_ROW = re.compile(rf"\{{((?:{_QUOTED}|[^}}'\"])*)\}}\s*(?:,\s*\{{[^}}]*\}}\s*)?(?:%.*)?")
_SPARSE_ENTRY = re.compile(rf"""\s*(\d+)\s+({_QUOTED}|[^,\s'"]+)\s*(?:,|$)""")
_ROW_WEIGHT = re.compile(r"\{[\d.]+\}")
_NEEDS_TOKENISING = re.compile(r"""['"%\t]""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|\w)", re.IGNORECASE)
_ESCAPE = re.compile(r"\\([0-7]{1,3}|u[0-9a-fA-F]{4}|.)|''")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "\\": "\\", "'": "'", '"': '"', "%": "%"}
_ESCAPES = {code: f"\\{code:03o}" for code in range(32)} | {ord(plain): f"\\{name}" for name, plain in _ESCAPED.items()}


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    categories: list[list[Cell]]
    """For each column, the values that it declares if it is nominal."""
    rows: list[Row]

    def find(self, name: str) -> int | None:
        """The column with this name or, failing that, with this name in another case."""
        if name in self.columns:
            return self.columns.index(name)
        return next((at for at, column in enumerate(self.columns) if column.lower() == name.lower()), None)

    def position(self, name: str) -> int:
        if (position := self.find(name)) is None:
            raise DataError(f"{self.path} has no attribute {name!r}")
        return position

    def number(self, row: Row, column: int) -> float:
        """NaN if it is missing. A nominal value that is no number counts as its place among those declared."""
        try:
            return math.nan if (cell := row.cells[column]) is None else float(cell)
        except ValueError:
            if cell in self.categories[column]:
                return self.categories[column].index(cell)
            raise self.unexpected(row, column, "a number") from None

    def unexpected(self, row: Row, column: int, expected: str) -> DataError:
        where = f"{self.path}: line {row.line}, attribute {self.columns[column]!r}"
        return DataError(f"{where}: expected {expected}, but found {row.cells[column] or _MISSING!r:.80}")


def read_arff(path: Path) -> Table:
    table, in_data = Table(path, [], [], []), False
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        if not (line := line.strip()) or line.startswith("%"):
            continue
        try:
            if in_data:
                table.rows.append(Row(number, (_sparse_row if line[0] == "{" else _dense_row)(line, table)))
            elif attribute := _ATTRIBUTE.match(line):
                if (name := _unquoted(attribute[1]) or _MISSING) in table.columns:
                    raise ValueError(f"repeats the attribute {name!r}")
                table.columns.append(name)
                table.categories.append(_values(attribute[2].strip()) if attribute[2] else [])
            elif not (in_data := line.lower().startswith("@data")) and not line.lower().startswith("@relation"):
                raise ValueError("should be @RELATION, @ATTRIBUTE with a name and a type, or @DATA, in UTF-8")
        except ValueError as error:
            raise DataError(f"{path}: line {number} {error}") from None
    if not in_data:
        raise DataError(f"{path} has no @DATA line: it may be cut short")
    return table


def _dense_row(line: str, table: Table) -> list[Cell]:
    cells = _values(line)
    if len(cells) == len(table.columns) + 1 and _ROW_WEIGHT.fullmatch(cells[-1] or ""):
        cells.pop()
    if len(cells) != len(table.columns):
        raise ValueError(f"has {len(cells)} values for {len(table.columns)} attributes")
    return cells


def _sparse_row(line: str, table: Table) -> list[Cell]:
    """`{COLUMN VALUE, ...}`. What is left out is 0, or a nominal attribute's first value."""
    if not (row := _SPARSE_ROW.fullmatch(line)) or _SPARSE_ENTRY.sub("", row[1]).strip():
        raise ValueError("is not a well-formed sparse row")
    cells = [declared[0] if declared else "0" for declared in table.categories]
    for column, value in _SPARSE_ENTRY.findall(row[1]):
        if int(column) >= len(cells):
            raise ValueError(f"has a value for column {column}, but the last is {len(cells) - 1}")
        cells[int(column)] = _unquoted(value)
    return cells


def _values(text: str) -> list[Cell]:
    """Commas or tabs separate them, and a comment may follow."""
    if not _NEEDS_TOKENISING.search(text):
        return [_unquoted(value.strip()) for value in text.split(",")]
    cells, position = [], 0
    while value := _VALUE.match(text, position):
        cells.append(_unquoted(value[1]))
        if not value["separator"]:
            return cells
        position = value.end()
    raise ValueError("has a quote that is not closed, or text after one")


def _unquoted(value: str) -> Cell:
    def unescaped(escape: re.Match[str]) -> str:
        if not (name := escape[1]):
            return "'" if value[0] == "'" else escape[0]
        if name[0] in "01234567":
            return chr(int(name, 8))
        return chr(int(name[1:], 16)) if len(name) > 1 else _ESCAPED.get(name, escape[0])

    if value in (_MISSING, ""):
        return None
    return _ESCAPE.sub(unescaped, value[1:-1]) if value[0] in "'\"" else value


def format_arff(relation: str, attributes: Mapping[str, str], rows: Iterable[Sequence[Cell | float]]) -> bytes:
    lines = [f"@RELATION {_formatted(relation)}", ""]
    lines += [f"@ATTRIBUTE {_formatted(name)} {kind}" for name, kind in attributes.items()]
    lines += ["", "@DATA", *(",".join(map(_formatted, row)) for row in rows), ""]
    return "\n".join(lines).encode(errors="backslashreplace")


def _formatted(value: Cell | float) -> str:
    if isinstance(value, str):
        return value if re.fullmatch(r"[\w./+=#-]+", value, re.ASCII) else f"'{value.translate(_ESCAPES)}'"
    return f"{value:.10g}" if value is not None and math.isfinite(value) else _MISSING
