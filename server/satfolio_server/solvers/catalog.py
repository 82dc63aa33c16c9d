"""Every solver's one declaration. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from satfolio_server.errors import InputError

FORMULA_PLACEHOLDER = "{formula}"
OPENER = "descent"


@dataclass(frozen=True)
class Embedded:
    """A solver that runs inside a worker: `load` in `satfolio_server.solvers.<module>`."""

    name: str
    module: str
    release: str
    """Raise it with any change that makes recorded runs stale."""
    summary: str
    complete: bool = True
    finds_only: str = ""
    """`sat` or `unsat`, if its search can give only that answer."""
    options: Mapping[str, int] = field(default_factory=dict)
    package: str = ""
    """The distribution whose version stands for `release`, if the solver is not pinned."""
    gives_cores: bool = False
    """Whether it solves under `Formula.assumptions`."""
    proves: bool = False
    """Whether `load` takes a `ProofLog` as its fourth argument."""

    def version(self) -> str:
        if not self.package:
            return self.release
        import importlib.metadata

        return importlib.metadata.version(self.package)


@dataclass(frozen=True)
class External:
    """A program that follows the SAT Competition's conventions, from the operator's configuration."""

    name: str
    command: tuple[str, ...]
    complete: bool = True
    release: str = ""
    summary: str = "External program"
    gives_cores = False
    proves = False

    @property
    def finds_only(self) -> str:
        return "" if self.complete else "sat"

    def version(self) -> str:
        """Unless stated, a digest of the program and its arguments."""
        if self.release:
            return self.release
        import hashlib
        import shutil

        digest = hashlib.sha256(Path(shutil.which(self.command[0]) or self.command[0]).read_bytes())
        digest.update("\0".join(self.command[1:]).encode())
        return digest.hexdigest()[:12]


Solver = Embedded | External


def _kissat(name: str, summary: str, **options: int) -> Embedded:
    return Embedded(name, "kissat", "4.0.4", summary, options=options, proves=True)


def _cadical(name: str, summary: str, **options: int) -> Embedded:
    return Embedded(name, "cadical", "3.0.0", summary, options=options, gives_cores=True, proves=True)


def _local_search(name: str, release: str, summary: str) -> Embedded:
    return Embedded(name, name, release, summary, complete=False, finds_only="sat")


EMBEDDED = (
    _kissat("kissat", "CDCL with inprocessing; the best all-rounder"),
    _kissat("kissat-sat", "Kissat's preset for satisfiable formulas", target=2, restartint=50),
    _kissat("kissat-unsat", "Kissat's preset for unsatisfiable formulas", stable=0),
    _kissat("kissat-light", "Kissat without pre- and inprocessing", preprocess=0, simplify=0),
    _cadical("cadical", "CDCL with inprocessing", factor=0),
    _cadical("cadical-factor", "CaDiCaL with bounded variable addition", factor=1),
    Embedded("glucose", "glucose", "4.2.1", "Plain CDCL; quick to start", gives_cores=True, proves=True),
    Embedded(
        "cryptominisat", "cryptominisat", "", "CDCL with Gaussian elimination", package="pycryptosat", gives_cores=True
    ),
    Embedded("lookahead", "lookahead", "1", "Look-ahead DPLL; refutes random formulas", proves=True),
    Embedded(
        "counting", "counting", "1", "Refutes by counting, as for pigeonholes", complete=False, finds_only="unsat"
    ),
    Embedded("symmetry", "symmetry", "1", "Kissat after symmetry breaking; gives up without symmetry", complete=False),
    _local_search("probsat", "2", "Local search for random formulas"),
    _local_search(OPENER, "1", "A short probSAT walk that opens on large formulas"),
    _local_search("ddfw", "1", "Local search that moves weight between clauses; for combinatorial formulas"),
    _local_search("paws", "1", "Local search with additive clause weights; for graph colouring"),
    _local_search("planted", "1", "Belief propagation for 3-SAT with a hidden assignment"),
)


def solver_named(name: str, solvers: Mapping[str, Solver]) -> Solver:
    if name not in solvers:
        raise InputError(f"there is no solver {name[:80]!r}; there are {', '.join(solvers)}")
    return solvers[name]
