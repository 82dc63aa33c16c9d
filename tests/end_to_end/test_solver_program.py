"""`satfolio-solver`, by itself and under the tools that call it."""

import gzip
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from random import Random

import pytest
from cnfgen import PigeonholePrinciple

from benchmarks.cbmc.__main__ import run_cbmc
from benchmarks.checking.checkers import lean_accepts
from benchmarks.daemon import SOLVER_PROGRAM
from benchmarks.random_tester.lrat import drat_as_text, faults_of_lrat, parse_lrat
from satfolio_client.program.arguments import Arguments, UsageError
from satfolio_client.program.proof_file import proof_format
from tests.server.tasks.test_proofs import is_proof, roughened
from tests.support.formulas import dimacs, hard_formula, uniform_formula

ROOT = Path(__file__).parents[2]
ROUGH = roughened(Random(0), uniform_formula(Random(0), 40, 240))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs the program {program} on the PATH")


@pytest.fixture(autouse=True)
def with_a_daemon(daemon, monkeypatch, tmp_path):
    monkeypatch.setenv("SATFOLIO_SERVER", daemon.address)
    monkeypatch.setenv("PATH", str(SOLVER_PROGRAM.parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    Path("rough.cnf").write_bytes(dimacs(ROUGH))


def solver(*words, text=b"", program=("satfolio-solver",)):
    process = subprocess.run([*program, *words], input=text, capture_output=True, timeout=200)
    return process.returncode, process.stdout.decode(), process.stderr.decode()


def test_output_and_exit_codes():
    expected = "s SATISFIABLE\nv -1 2 -3 -4 -5 -6 -7 -8 -9 -10\nv -11\nv 0\n"
    assert solver("-q", "--sat", "--seed=7", text=b"p cnf 11 2\n-1 0 1 2 0\n") == (10, expected, "")
    code, output, _ = solver("-n", "-", text=b"p cnf 1 1\n2 0\n")
    assert code == 10 and output.startswith("c warning: the header") and output.endswith("\ns SATISFIABLE\n")
    assert solver("--quiet", "-t", "0.1", text=dimacs(hard_formula())) == (0, "s UNKNOWN\n", "")
    assert solver("absent.cnf") == (1, "", "satfolio-solver: absent.cnf: No such file or directory\n")
    assert solver("--version")[:2] == (0, "0.1.0\n")


@pytest.mark.parametrize("is_local", [False, True], ids=["daemon", "local"])
def test_leans_command_line(monkeypatch, is_local):
    if is_local:
        monkeypatch.delenv("SATFOLIO_SERVER")
    flags = "--lrat", f"--binary={str(is_local).lower()}", "--quiet", "--shrink=0", "--unsat"
    assert solver("rough.cnf", "out", *flags) == (20, "s UNSATISFIABLE\n", "")
    assert faults_of_lrat(ROUGH, parse_lrat(Path("out").read_bytes(), is_local)) is None


def test_the_competitions_proof_is_binary_drat_and_never_replaces_a_formula():
    code, output, _ = solver("--check", "rough.cnf", "proof.gz")
    assert code == 20 and ", checked" in output
    assert is_proof(ROUGH, drat_as_text(gzip.decompress(Path("proof.gz").read_bytes())).decode())
    code, _, complaint = solver("-", "rough.cnf", text=b"1 0")
    assert code == 1 and "looks like a formula" in complaint and Path("rough.cnf").read_bytes() == dimacs(ROUGH)


@pytest.mark.parametrize(
    ("words", "format"),
    [
        ("a", None),
        ("a -", "drat"),
        ("a b --no-binary", "drat"),
        ("a b.lrat", "binary-lrat"),
        ("--lrat=false a b.lrat --binary=0", "drat"),
        ("--lrat a - --binary --frat=0 --no-elim --stable=2 --eliminateint=1e3 -v -s -P2 --plain", "binary-lrat"),
    ],
)
def test_proof_flags(words, format):
    assert proof_format(Arguments(words.split())) == format


@pytest.mark.parametrize(
    "words", ["--conflicts=9", "-c 9", "-d 9", "--frat", "--strict", "-o x", "--satisfy", "--time=0", "-t", "a b c"]
)
def test_options_that_would_change_the_answer_are_refused(words):
    with pytest.raises(UsageError):
        Arguments(words.split())


def test_the_client_alone_needs_a_daemon(monkeypatch):
    entry = tomllib.loads((ROOT / "client/pyproject.toml").read_text())["project"]["scripts"]["satfolio-solver"]
    alone = "import sys; sys.modules['satfolio_server'] = sys.modules['numpy'] = None"
    program = sys.executable, "-c", f"{alone}; import pkgutil; pkgutil.resolve_name({entry!r})()"
    assert solver("rough.cnf", program=program)[0] == 20
    monkeypatch.delenv("SATFOLIO_SERVER")
    code, _, complaint = solver("rough.cnf", program=program)
    assert code == 1 and "SATFOLIO_SERVER must name a daemon" in complaint


def test_cnfgen():
    assert PigeonholePrinciple(5, 4).solve(cmd="satfolio-solver", sameas="cadical") == (False, None)
    is_satisfiable, assignment = PigeonholePrinciple(4, 4).solve(cmd="satfolio-solver", sameas="cadical")
    assert is_satisfiable and sum(literal > 0 for literal in assignment) == 4


@needs("cbmc")
@pytest.mark.parametrize(
    ("program", "size", "verdict"), [("sort", 3, "holds"), ("factors", 1009, "holds"), ("factors", 1003, "fails")]
)
def test_cbmc(daemon, program, size, verdict):
    assert run_cbmc("cbmc", program, size, "satfolio-solver", daemon.address) == verdict


@needs("lean")
def test_lean_finds_a_counterexample():
    """The manual's tests have it prove the theorems."""
    preamble = (ROOT / "examples/Theorems.lean").read_text().partition("theorem")[0]
    Path("False.lean").write_text(preamble + "example (x : BitVec 8) : x + 3 != 10 := by bv_decide\n")
    assert "x = 7#8" in subprocess.run(["lean", "False.lean"], capture_output=True, text=True).stdout


@needs("lean")
def test_leans_checker_takes_tautologies_and_repeats(client):
    paths = [Path(name) for name in ("kissat", "cadical", "glucose", "lookahead")]
    for path in paths:
        path.with_suffix(".cnf").write_bytes(dimacs(ROUGH))
        client.solve(ROUGH, proof=path.with_suffix(".lrat"), solver=path.name)
    assert lean_accepts("lean", paths) == [True] * 4
