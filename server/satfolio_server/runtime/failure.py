"""Why work ended without a result."""

import re
import signal
from dataclasses import dataclass

# Solvers abort when an allocation fails, so only their standard error tells it from any other crash.
_OUT_OF_MEMORY = re.compile(r"out.?of.?memory|bad_alloc|MemoryError|cannot allocate|memory exhausted", re.I)
_DETAIL_LENGTH = 200


@dataclass(frozen=True)
class Failure:
    out_of_memory: bool
    detail: str


def describe_exit(code: int, stderr: str) -> Failure:
    """`code` is the exit code, or minus the signal."""
    cause = f"exit code {code}" if code >= 0 else f"signal {-code} ({signal.strsignal(-code)})"
    said = " ".join(stderr.split())[-_DETAIL_LENGTH:]
    return Failure(bool(_OUT_OF_MEMORY.search(stderr)), f"{cause}: {said}" if said else cause)
