"""The options of a solve, declared once for every method that takes them."""

import math
from collections.abc import Iterable
from typing import Any, TypedDict

from satfolio_client.errors import InvalidInput
from satfolio_client.literals import checked_literals
from satfolio_client.proof_formats import PROOF_FORMATS, chosen_format
from satfolio_client.v1 import satfolio_pb2 as pb

NO_TIMEOUT = 1e9
"""For callers that stand in for a solver without a limit. They get the daemon's max-timeout, not its default."""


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
    check: bool
    """Answer UNSAT only once its proof has been verified."""
    proof_format: str | None
    """drat, lrat, binary-drat or binary-lrat."""


def checked_timeout(timeout: float | None) -> float | None:
    if timeout is not None and not 0 < timeout < math.inf:
        raise InvalidInput(f"the timeout must be a number of seconds above 0, not {timeout}")
    return timeout


def options_message(timeout: float | None, options: SolveOptions) -> pb.Options:
    checked_timeout(timeout)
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
    fields: dict[str, Any] = {**options, "timeout_seconds": timeout, "assumptions": checked}
    if (name := options.get("proof_format")) is not None:
        fields["proof_format"] = PROOF_FORMATS[chosen_format(name, None)]
    return pb.Options(**fields)


def reusable(options: SolveOptions) -> SolveOptions:
    """Assumptions may come from an iterator, which only one formula would see."""
    assumptions = options.get("assumptions")
    return options if assumptions is None else options | {"assumptions": checked_literals(assumptions)}
