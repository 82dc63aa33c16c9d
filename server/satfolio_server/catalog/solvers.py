"""Every solver's one declaration."""

from dataclasses import dataclass
from pathlib import Path

from satfolio_server.catalog.components import SEED, Declaration, Parameter, switch

FORMULA_PLACEHOLDER = "{formula}"
_MOST = 2**31 - 1


@dataclass(frozen=True)
class Embedded(Declaration):
    """A solver that runs inside a worker: `load` in `satfolio_server.solvers.<name>`."""

    complete: bool = True
    finds_only: str = ""
    """`sat` or `unsat`, if its search can give only that answer."""
    gives_cores: bool = False
    """Whether it solves under `Formula.assumptions`."""
    proves: bool = False
    """Whether `load` takes a `ProofLog` as its fourth argument."""
    logs_lrat: bool = False
    """Whether that log may ask for LRAT instead of DRAT."""
    needs_circuit: bool = False


@dataclass(frozen=True)
class External:
    """A program that follows the SAT Competition's conventions, from the operator's configuration."""

    name: str
    command: tuple[str, ...]
    complete: bool = True
    release: str = ""
    summary = "External program"
    gives_cores = False
    proves = False
    logs_lrat = False
    needs_circuit = False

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


def _switches(names: str) -> dict[str, Parameter]:
    return dict.fromkeys(names.split(), switch(1))


def _local_search(name: str, release: str, summary: str, **parameters: Parameter) -> Embedded:
    common = {"seed": SEED, "flips": Parameter(2**62, 1, 2**62)}
    return Embedded(name, release, summary, common | parameters, complete=False, finds_only="sat")


# Kissat's and CaDiCaL's parameters have the names, defaults and meanings of those programs' own options.
_KISSAT = {
    **_switches("preprocess simplify probe eliminate congruence sweep vivify factor backbone lucky"),
    **_switches("phase chrono bumpreasons randec tumble"),
    **{"probeinit": Parameter(100, 0, _MOST), "probeint": Parameter(100, 2, _MOST)},
    **{"eliminateinit": Parameter(500, 0, _MOST), "eliminateint": Parameter(500, 10, _MOST)},
    **{"stable": Parameter(1, 0, 2), "target": Parameter(1, 0, 2), "reorder": Parameter(2, 0, 2)},
    **{"restartint": Parameter(1, 1, 10_000), "reluctantint": Parameter(1024, 2, 32_768)},
    **{"shrink": Parameter(3, 0, 3), "decay": Parameter(50, 1, 200), "seed": Parameter(0, 0, _MOST)},
}
_CADICAL = {
    **_switches("inprocessing preprocesslight elim probe vivify lucky walk phase stabilize"),
    **{"factor": switch(0), "stabilizeonly": switch(0), "seed": Parameter(0, 0, 2 * 10**9)},
}
_MINISAT = {"phase": switch(0)}
_MINICDCL = {
    **{"phase": switch(0), "split": switch(0)},
    **{"decay": Parameter(0.88, 0.5, 0.999), "vivify": Parameter(0.2, 0, 10)},
    **{"restartint": Parameter(20, 1, _MOST), "reduceint": Parameter(1000, 1, _MOST)},
}

SOLVERS = {
    solver.name: solver
    for solver in (
        Embedded("kissat", "4.0.4", "CDCL with inprocessing; the best all-rounder", _KISSAT, proves=True),
        Embedded("cadical", "3.0.0", "CDCL with inprocessing", _CADICAL, gives_cores=True, proves=True, logs_lrat=True),
        Embedded("glucose", "4.2.1", "Plain CDCL; quick to start", _MINISAT, gives_cores=True, proves=True),
        Embedded("minisat", "2.2", "Plain CDCL with Luby restarts", _MINISAT, gives_cores=True),
        Embedded(
            "minicdcl",
            "1",
            "Modern CDCL without simplification; for formulas that take seconds",
            _MINICDCL,
            gives_cores=True,
            proves=True,
        ),
        Embedded("cryptominisat", "", "CDCL with Gaussian elimination", package="pycryptosat", gives_cores=True),
        Embedded("lookahead", "1", "Look-ahead DPLL; refutes random formulas", proves=True),
        Embedded("counting", "1", "Refutes by counting, as for pigeonholes", complete=False, finds_only="unsat"),
        Embedded(
            "simulation",
            "1",
            "Tries every input of a circuit; gives up if there are too many",
            {"most_work": Parameter(34, 10, 50)},
            complete=False,
            needs_circuit=True,
        ),
        _local_search(
            "probsat",
            "2",
            "Local search for random formulas",
            polynomial=Parameter(2.06, 0.5, 10),
            base=Parameter(0.0, 0, 20),
            least_progress=Parameter(0.0, 0, 1),
        ),
        _local_search(
            "ddfw",
            "1",
            "Local search that moves weight between clauses; for combinatorial formulas",
            sideways=Parameter(0.15, 0, 1),
            fixed_transfer=Parameter(175, 1, 1000),
            relative_transfer=Parameter(0.075, 0, 1),
            random_donor=Parameter(0.1, 0, 1),
        ),
        _local_search(
            "paws",
            "1",
            "Local search with additive clause weights; for graph colouring",
            sideways=Parameter(0.15, 0, 1),
            decay_period=Parameter(0, 0, 10_000),
        ),
        _local_search(
            "planted",
            "1",
            "Belief propagation for 3-SAT with a hidden assignment",
            sweeps=Parameter(60, 1, 10_000),
            repair_flips=Parameter(4, 1, 10_000),
        ),
    )
}
