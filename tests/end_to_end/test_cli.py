import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from satfolio_server.features.catalog import GROUPS
from satfolio_server.solvers.catalog import EMBEDDED
from tests.support.formulas import dimacs, hard_formula
from tests.support.processes import satfolio

ROOT = Path(__file__).parents[2]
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
    assert {prediction["solver"] for prediction in explanation["predictions"]} <= {s.name for s in EMBEDDED}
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
        (["features", "-", "--groups", "colour"], 1, "no feature group 'colour'"),
        (["train", ".", "--out", "unused"], 1, "not an ASlib scenario"),
    ],
)
def test_mistakes_get_one_clear_line(arguments, code, message):
    process = satfolio(*arguments, text=FORCED)
    assert process.returncode == code and message in process.stderr and "Traceback" not in process.stderr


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
