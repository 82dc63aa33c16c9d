"""Prints a result in the SAT Competition's format, or as JSON."""

import sys
from typing import TYPE_CHECKING

from satfolio_client.program.competition import assignment_blocks, exit_code, print_verdict
from satfolio_server.cli.terminal import print_table, to_json
from satfolio_server.text.sizes import format_size

if TYPE_CHECKING:
    from satfolio_client import Result


def print_answer(result: "Result", as_json: bool) -> int:
    """Returns the exit code."""
    (print_json if as_json else _print_competition)(result)
    return exit_code(result)


def print_json(result: "Result", **first: str) -> None:
    fields = {name: value for name, value in vars(result).items() if name not in ("bitmap", "findings")}
    summary = to_json(first | fields).removesuffix("}")
    if result.status.name != "SAT":
        print(summary + ', "assignment": null}')
        return
    sys.stdout.write(summary + ', "assignment": [')
    for number, block in enumerate(assignment_blocks(result)):
        sys.stdout.write((", " if number else "") + ", ".join(map(str, block)))
    print("]}")


def _print_competition(result: "Result") -> None:
    for warning in result.warnings:
        print(f"c warning: {warning}")
    print(f"c bundle {result.bundle[:12]}")
    rows = [
        (s.stage.name.lower(), s.name, f"{s.seconds:.4f} s", format_size(s.memory_bytes), s.end.name.lower(), s.detail)
        for s in result.trace
    ]
    print_table(rows, prefix="c ")
    cause = f"no answer ({result.reason.name.lower()})" if result.reason else f"answered by {result.solver}"
    print(f"c {cause} in {result.seconds:.4f} s")
    if result.checked and result.status.name == "UNSAT":
        print("c checked: the proof has been verified")
    if result.core is not None:
        print("c core", *result.core, 0)
    print_verdict(result)
