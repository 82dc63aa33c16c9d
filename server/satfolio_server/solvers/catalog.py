"""Every solver's one declaration. Imports nothing heavy."""

import hashlib
import importlib.metadata
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from satfolio_server.errors import InputError

FORMULA_PLACEHOLDER = "{formula}"


@dataclass(frozen=True)
class Embedded:
    """A solver that runs inside a worker: `load` in `satfolio_server.solvers.<module>`."""

    name: str
    module: str
    release: str
    """Raise it with any change that makes recorded runs stale."""
    summary: str
    complete: bool = True
    options: Mapping[str, int] = field(default_factory=dict)
    package: str = ""
    """The distribution whose version stands for `release`, if the solver is not pinned."""

    def version(self) -> str:
        return importlib.metadata.version(self.package) if self.package else self.release


@dataclass(frozen=True)
class External:
    """A program that follows the SAT Competition's conventions, from the operator's configuration."""

    name: str
    command: tuple[str, ...]
    complete: bool = True
    release: str = ""
    summary: str = "External program"

    def version(self) -> str:
        """Unless stated, a digest of the program and its arguments."""
        if self.release:
            return self.release
        digest = hashlib.sha256(Path(shutil.which(self.command[0]) or self.command[0]).read_bytes())
        digest.update("\0".join(self.command[1:]).encode())
        return digest.hexdigest()[:12]


Solver = Embedded | External

EMBEDDED = (
    Embedded("kissat", "kissat", "4.0.4", "CDCL with inprocessing; the best all-rounder"),
    Embedded("cadical", "cadical", "3.0.0", "CDCL with inprocessing", options={"factor": 0}),
    Embedded("glucose", "glucose", "4.2.1", "Plain CDCL; quick to start"),
    Embedded("cryptominisat", "cryptominisat", "", "CDCL with Gaussian elimination", package="pycryptosat"),
    Embedded("probsat", "probsat", "1", "Local search for random formulas", complete=False),
)


def solver_named(name: str, solvers: Mapping[str, Solver]) -> Solver:
    if name not in solvers:
        raise InputError(f"there is no solver {name[:80]!r}; there are {', '.join(solvers)}")
    return solvers[name]
