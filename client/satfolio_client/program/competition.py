"""The SAT Competition's output and exit codes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from satfolio_client.results import Result

_OUTCOMES = {"SAT": ("SATISFIABLE", 10), "UNSAT": ("UNSATISFIABLE", 20), "UNKNOWN": ("UNKNOWN", 0)}
_LITERALS_PER_LINE = 10
_LITERALS_PER_BLOCK = 100_000


def exit_code(result: "Result") -> int:
    return _OUTCOMES[result.status.name][1]


def assignment_blocks(result: "Result") -> Iterator[list[int]]:
    """In blocks, since a formula may declare a hundred million variables."""
    for first in range(1, result.variables + 1, _LITERALS_PER_BLOCK):
        yield result.literals(first, min(first + _LITERALS_PER_BLOCK - 1, result.variables))


def print_verdict(result: "Result", with_assignment: bool = True) -> None:
    print(f"s {_OUTCOMES[result.status.name][0]}")
    if result.status.name == "SAT" and with_assignment:
        for block in assignment_blocks(result):
            lines, rest = divmod(len(block), _LITERALS_PER_LINE)
            print((_line_of(_LITERALS_PER_LINE) * lines + _line_of(rest)) % tuple(block), end="")
        print("v 0")


def _line_of(literals: int) -> str:
    return "v" + " %d" * literals + "\n" if literals else ""
