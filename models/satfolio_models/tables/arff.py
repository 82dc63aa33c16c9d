"""The part of ARFF that ASlib uses. SciPy's reader has no string attributes, which every ASlib table starts with."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from satfolio_models.errors import DataError

MISSING = "?"
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[list[str]]

    def position(self, name: str) -> int:
        try:
            return self.columns.index(name)
        except ValueError:
            raise DataError(f"{self.path} has no attribute {name!r}") from None

    def number(self, text: str) -> float:
        try:
            return math.nan if text in (MISSING, "") else float(text)
        except ValueError:
            raise DataError(f"{self.path}: expected a number, but found {text!r}") from None


def read_arff(path: Path) -> Table:
    """Only the first repetition is kept."""
    table, in_data = Table(path, [], []), False
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        line = line.strip()
        if not line or line.startswith("%"):
            continue
        if in_data:
            row = _split(line)
            if len(row) != len(table.columns):
                raise DataError(f"{path}: line {number} has {len(row)} values for {len(table.columns)} attributes")
            if table.columns[1:2] != ["repetition"] or table.number(row[1]) == 1:
                table.rows.append(row)
        elif attribute := _ATTRIBUTE.match(line):
            table.columns.append(attribute[attribute.lastindex or 0])
        else:
            in_data = line.lower().startswith("@data")
    return table


def _split(line: str) -> list[str]:
    quote = re.search("['\"]", line)
    if not quote:
        return [cell.strip() for cell in line.split(",")]
    return [cell.strip() for cell in next(csv.reader([line], quotechar=quote[0], skipinitialspace=True))]


def format_arff(relation: str, attributes: Mapping[str, str], rows: Iterable[Sequence[str | float]]) -> bytes:
    lines = [f"@RELATION {relation}", ""]
    lines += [f"@ATTRIBUTE {_cell(name)} {kind}" for name, kind in attributes.items()]
    lines += ["", "@DATA", *(",".join(map(_cell, row)) for row in rows), ""]
    return "\n".join(lines).encode()


def _cell(value: str | float) -> str:
    if not isinstance(value, str):
        return MISSING if math.isnan(value) else f"{value:.10g}"
    return value if re.fullmatch(r"[\w./+=#?-]+", value) else "'" + value.replace("'", "''") + "'"
