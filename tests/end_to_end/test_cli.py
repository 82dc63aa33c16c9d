import gzip
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from dratify import check_proof, parse_dimacs

from benchmarks.daemon import SATFOLIO
from satfolio_models.bundle import read_bundle
from satfolio_server.catalog.features import GROUPS
from satfolio_server.cli.arguments import build_parser
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from tests.support.formulas import dimacs, hard_formula, uniform_formula
from tests.support.processes import satfolio

ROOT = Path(__file__).parents[2]
NOBODY = "127.0.0.1:0"
FORCED = "p cnf 3 3\n1 0\n-2 0\n2 3 0\n"


@pytest.fixture(params=["local", "remote"])
def where(request, daemon):
    return ["--server", daemon.address] if request.param == "remote" else []


def answer_lines(process):
    return [line for line in process.stdout.splitlines() if not line.startswith("c ")]


def test_solve_speaks_the_competition_format(where, tmp_path):
    (path := tmp_path / "misnamed.txt").write_bytes(gzip.compress(FORCED.encode()))
    sat = satfolio("solve", path, *where)
    assert (sat.returncode, answer_lines(sat)) == (10, ["s SATISFIABLE", "v 1 -2 3", "v 0"])
    unsat = satfolio("solve", "-", *where, text="1 0 -1 0")
    assert (unsat.returncode, answer_lines(unsat)) == (20, ["s UNSATISFIABLE"])
    unknown = satfolio("solve", "-", "--timeout", 0.1, *where, text=dimacs(hard_formula()).decode())
    assert (unknown.returncode, answer_lines(unknown)) == (0, ["s UNKNOWN"])


def test_a_cut_file_is_an_error_unless_relaxed(where):
    strict = satfolio("solve", "-", *where, text=FORCED[:-3])
    assert (strict.returncode, strict.stdout) == (1, "") and "cut short" in strict.stderr
    relaxed = json.loads(
        satfolio("solve", "-", "--relaxed", "--json", "--solver", "glucose", *where, text=FORCED[:-3]).stdout
    )
    assert (relaxed["status"], relaxed["assignment"], relaxed["solver"]) == ("SAT", [1, -2, 3], "glucose")
    assert relaxed["warnings"] and relaxed["trace"][-1]["end"] == "SAT"


def test_explain_plans_the_whole_timeout(where):
    text = dimacs(hard_formula()).decode()
    explanation = json.loads(satfolio("explain", "-", "--json", "--timeout", 30, *where, text=text).stdout)
    assert explanation["features"]["variables"] == 900
    assert {prediction["solver"] for prediction in explanation["predictions"]} <= set(
        read_bundle(SHIPPED_BUNDLE).portfolio.solver_names
    )
    assert sum(step["seconds"] for step in explanation["plan"]) == pytest.approx(30)
    assert "Plan" in satfolio("explain", "-", *where, text=text).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["solve", "absent.cnf"], 1, "absent.cnf: No such file"),
        (["solve", "-", "--solver", "oracle"], 1, "no solver 'oracle'"),
        (["solve", "-", "--timeout", "-1"], 2, "seconds above 0"),
        (["solve", "-", "--memory-limit", "lots"], 2, "--memory-limit is 'lots'"),
        (["solve", "-", "--bundle", __file__], 1, "is not a bundle"),
        (["solve", "-", "--server", NOBODY, "--bundle", "b"], 2, "--bundle has no effect with --server"),
        (["solve", "-", "--server", NOBODY, "--memory-limit", "1G"], 2, "--memory-limit has no effect with"),
        (["explain", "-", "--server", NOBODY, "--config", "c"], 2, "--config has no effect with"),
        (["solve", "-", "--no-tls"], 2, "--no-tls has no effect without --server"),
        (["explain", "-", "--token-file", "t"], 2, "--token-file has no effect without --server"),
        (["job", "list", "--server", NOBODY, "--no-tls", "--ca", "c"], 2, "--ca has no effect with --no-tls"),
        (["solve", "-", "--server", ""], 2, "--server needs a value"),
        (["features", "-", "--max-proof", "1G"], 2, "unrecognized arguments"),
        (["serve", "--listen", NOBODY, "--max-jobs", "5"], 2, "without --state-dir"),
        (["serve", "--listen", NOBODY, "--sample-count", "5"], 2, "without --sample-dir"),
        (["features", "-", "--groups", "colour"], 1, "no feature group 'colour'"),
        (["train", ".", "--out", "unused"], 1, "not an ASlib scenario"),
    ],
)
def test_mistakes_get_one_clear_line(arguments, code, message):
    process = satfolio(*arguments, text=FORCED)
    assert process.returncode == code and message in process.stderr and "Traceback" not in process.stderr


def shell(*arguments, then, cwd):
    """The exit code of a command with these redirections."""
    return subprocess.run(f"{shlex.join([*SATFOLIO, *arguments])} {then}", shell=True, cwd=cwd).returncode


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sat").write_text(FORCED)
    (tmp_path / "unsat").write_bytes(dimacs(uniform_formula(Random(1), 60, 330)))
    return tmp_path


@pytest.mark.parametrize(("proof", "redirection"), [("-", ">"), ("/dev/stdout", ">"), ("out", ">>")])
def test_a_proof_shares_standard_output_with_the_answer(where, folder, proof, redirection):
    (folder / "out").write_text("c before\n")
    assert shell("solve", "unsat", "--proof", proof, *where, then=f"{redirection} out", cwd=folder) == 20
    *lines, last = (folder / "out").read_text().splitlines()
    steps = "\n".join(line for line in lines if not line.startswith("c "))
    assert last == "s UNSATISFIABLE" and check_proof(parse_dimacs((folder / "unsat").read_text()), steps).ok
    assert (lines[0] == "c before") == (redirection == ">>") and not (folder / "-").exists()


def test_an_older_proof_outlasts_an_error_but_not_an_answer(where, folder):
    (proof := folder / "proof").write_text("0\n")
    assert shell("solve", "absent", "--proof", "proof", *where, then="", cwd=folder) == 1 and proof.read_text()
    assert shell("solve", "sat", "--proof", "proof", *where, then="", cwd=folder) == 10 and not proof.read_text()
    assert shell("solve", "-", "--proof", "sat", *where, then="< sat", cwd=folder) == 1
    assert (folder / "sat").read_text() == FORCED


def test_waiting_for_a_proof_that_the_job_did_not_keep(daemon, client, tmp_path):
    process = satfolio("job", "wait", client.submit_job([[]]).id, "--proof", "-", "--server", daemon.address)
    assert process.returncode == 1 and "not submitted with --proof" in process.stderr
    assert client.wait_job(client.submit_job([[]], proof=True), proof=tmp_path / "proof").status.name == "UNSAT"


def test_the_exit_code_survives_closed_streams(where, folder):
    assert shell("solve", "sat", *where, then="<&- >&- 2>&-", cwd=folder) == 10
    assert shell("solve", "sat", *where, then="> /dev/full", cwd=folder) == 1
    reader, writer = os.pipe()
    os.close(reader)
    for files, code in [(["unsat"], 20), (["absent"], 1), (["sat", "unsat"], 141)]:
        command = [*SATFOLIO, "solve", *files, *where]
        assert subprocess.run(command, stdout=writer, stderr=writer, cwd=folder).returncode == code
    os.close(writer)


def test_a_silent_standard_input_does_not_outlast_the_timeout(where):
    command = [*SATFOLIO, "solve", "-", "--timeout", "0.3", *where]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait(120) == 0 and process.stdout.read().endswith(b"s UNKNOWN\n")


def test_every_option_has_help():
    def without_help(parser):
        for action in parser._actions:
            if isinstance(action.choices, dict) and not action.option_strings and action.dest != "family":
                yield from (name for below in action.choices.values() for name in without_help(below))
            elif not action.help:
                yield f"{parser.prog} {action.dest}"

    assert not list(without_help(build_parser()))


def test_features_and_solvers(fake_config):
    features = json.loads(satfolio("features", "-", "--groups", "size,horn", "--json", text=FORCED).stdout)["features"]
    assert list(features) == [*GROUPS["size"].features, *GROUPS["horn"].features]
    assert features["literals"] == 4
    listing = satfolio("solvers", "--config", fake_config).stdout
    assert "4.0.4" in listing and "honest" in listing


def test_the_demo_solves_through_a_daemon():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    demo = subprocess.run([ROOT / "examples/demo.sh"], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert demo.returncode == 0 and "s SATISFIABLE" in demo.stdout


def test_the_daemon_loads_no_solver_or_training_library(daemon, client):
    client.solve([[1]])
    own, launcher = ({Path(m.path).name for m in p.memory_maps()} for p in (daemon.process, *daemon.process.children()))
    assert not any(word in name for name in own for word in ("llvmlite", "pysolvers"))
    assert any("pysolvers" in name for name in launcher) and not any("cygrpc" in name for name in launcher)
    assert daemon.process.children()[0].num_threads() == 1
