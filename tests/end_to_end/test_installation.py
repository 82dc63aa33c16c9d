"""Installations that lack a package or have the wrong release of one, and environments that would configure solvers."""

import json
import os
from random import Random

import pytest

from benchmarks.daemon import running_daemon
from satfolio_client import Client, InvalidInput, Status
from tests.support.formulas import dimacs, uniform_formula
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import importing_first, satfolio
from tests.support.solving import MEMBERS, answer_of


def starting_with(folder, code):
    """An environment in which every Python process runs the code first."""
    (folder / "sitecustomize.py").write_text(code)
    return os.environ | {"PYTHONPATH": importing_first(folder)}


def test_members_whose_packages_are_missing_are_left_out_and_bundles_still_serve(tmp_path):
    environment = starting_with(tmp_path, "import sys; sys.modules['pycryptosat'] = sys.modules['pyosys'] = None")
    missing = {"cryptominisat": "pycryptosat", "sweep-minicdcl": "pyosys"}
    warnings = [f"{name} is left out, because the package {package} is not" for name, package in missing.items()]
    listing = satfolio("solvers", "--json", env=environment)
    assert {member["name"] for member in json.loads(listing.stdout)} >= {"kissat", "reencode-kissat"}
    assert all(warning in listing.stderr for warning in warnings) and not any(n in listing.stdout for n in missing)

    portfolio = ranked_portfolio([*missing, "glucose"], presolvers=[("cryptominisat", 1.0)])
    with (
        running_daemon("--bundle", write_bundle(tmp_path / "b", portfolio), environment=environment) as daemon,
        Client(daemon.address) as client,
    ):
        result = client.solve([[1, 2], [-1]], 60)
        assert (result.assignment, result.solver) == ([-1, 2], "glucose")
        assert all(warning in daemon.log.read_text() for warning in warnings)
        for name, package in missing.items():
            with pytest.raises(InvalidInput, match=f"{name} needs the package {package}"):
                client.solve([[1]], solver=name)
    assert satfolio("solve", "-", text="1 0 -1 0", env=environment).returncode == 20


@pytest.mark.parametrize(("module", "package"), [("pysat", "python-sat"), ("numba", "numba")])
def test_another_release_of_a_pinned_package_is_named(tmp_path, module, package):
    environment = starting_with(tmp_path, f"import {module}; {module}.__version__ = '0.1.2'")
    process = satfolio("solve", "-", text="1 0", env=environment)
    assert (process.returncode, process.stdout) == (1, "") and "Traceback" not in process.stderr
    assert f"satfolio needs {package} " in process.stderr and "but 0.1.2 is installed" in process.stderr


def test_the_environment_does_not_configure_embedded_solvers(tmp_path, monkeypatch):
    clauses, solvers = uniform_formula(Random(0), 60, 150), ("kissat", "cadical")
    usual = [answer_of(MEMBERS[name], clauses).bitmap for name in solvers]
    for name in solvers:
        monkeypatch.setenv(f"{name.upper()}_PHASE", "0")
        monkeypatch.setenv(f"{name.upper()}_LUCKY", "0")
    assert answer_of(MEMBERS["cadical"], clauses).bitmap != usual[1], "the variables would have no effect"

    environment = os.environ | {"CADICAL_API_TRACE": str(copy := tmp_path / "copy")}
    with running_daemon(environment=environment) as daemon, Client(daemon.address) as client:
        results = [client.solve(dimacs(clauses), 60, solver=name) for name in solvers]
    assert [(result.status, result.bitmap) for result in results] == [(Status.SAT, bitmap) for bitmap in usual]
    assert not copy.exists()
