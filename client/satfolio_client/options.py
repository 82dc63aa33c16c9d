"""The options of a solve, declared once for every method that takes them."""

import math
from collections.abc import Iterable
from typing import TypedDict

from satfolio_client.errors import InvalidInput
from satfolio_client.literals import checked_literals
from satfolio_client.v1 import satfolio_pb2 as pb


class SolveOptions(TypedDict, total=False):
    solver: str | None
    """Run only this one."""
    relaxed: bool
    """Read DIMACS that seems to be cut short."""
    variables: int
    """With clauses: the assignment covers at least this many."""
    assumptions: Iterable[int]
    """Literals that must hold."""
    core: bool
    """With UNSAT, say which assumptions failed."""
    cores: int
    """Run up to this many solvers side by side."""


def options_message(timeout: float | None, options: SolveOptions) -> pb.Options:
    if timeout is not None and not 0 < timeout < math.inf:
        raise InvalidInput(f"the timeout must be a number of seconds above 0, not {timeout}")
    if not options:
        return pb.Options(timeout_seconds=timeout)
    if unknown := options.keys() - SolveOptions.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}")
    if not 0 <= options.get("variables", 0) < 2**31:
        raise InvalidInput(f"the number of variables cannot be {options['variables']}")
    if not 1 <= options.get("cores", 1) < 2**31:
        raise InvalidInput(f"the number of cores cannot be {options['cores']}")
    assumptions = options.get("assumptions")
    checked = () if assumptions is None else checked_literals(assumptions)
    return pb.Options(**options | {"timeout_seconds": timeout, "assumptions": checked})  # type: ignore[arg-type]


def reusable(options: SolveOptions) -> SolveOptions:
    """Assumptions may come from an iterator, which only one formula would see."""
    assumptions = options.get("assumptions")
    return options if assumptions is None else options | {"assumptions": checked_literals(assumptions)}
