"""`collect`, `train`, `evaluate` and `bundle compare` on real runs."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from satfolio_models.basics import SolverFacts
from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_models.tables.loading import load_scenario
from satfolio_models.tables.scenario import RunStatus, Scenario
from satfolio_server.training.collection.tabulation import load_scenarios
from tests.support.processes import satfolio
from tests.support.scenarios import STEPS


def succeeds(*arguments, **options):
    process = satfolio(*arguments, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collected")
    succeeds("generate", "qcp", "--size", 8, "--count", 12, "--out", folder / "formulas")
    flags = "--solvers", "kissat,circuit-minicdcl", "--groups", "size,circuit", "--workers", 1
    succeeds("collect", "formulas", "--out", "runs", *flags, cwd=folder)
    return folder


def test_compare_makes_missing_runs_or_gives_no_verdict(collected, tmp_path):
    """Each bundle has one member, `mine`, which the scenario lacks. One is a program that waits and fails."""
    (program := tmp_path / "slow").write_text("#!/bin/sh\nsleep 0.3\nexit 1\n")
    program.chmod(0o755)
    shutil.copytree(collected / "formulas", tmp_path / "formulas")
    (tmp_path / "slow.toml").write_text('[solvers.slow]\ncommand = ["./slow"]')
    for name, definition in {"quick": "glucose(phase=1)", "late": "slow"}.items():
        scenario = load_scenarios([collected / "runs"], None)[0].with_solvers(["kissat"]).with_steps(["size"])
        write_aslib(replace(scenario, solvers=(SolverFacts("mine", definition=definition),)), tmp_path / f"{name}-runs")
        succeeds("train", f"{name}-runs", "--out", name, cwd=tmp_path)
    succeeds(
        "collect", "formulas", "--out", "runs", "--solvers", "kissat", "--groups", "horn", "--workers", 1, cwd=tmp_path
    )
    assert str(tmp_path / "formulas") in (tmp_path / "runs/paths.json").read_text()
    assert str(tmp_path) not in (tmp_path / "runs/journal.jsonl").read_text()

    def compare(a, b, *flags):
        process = satfolio("bundle", "compare", a, b, "runs", "--json", "--config", "slow.toml", *flags, cwd=tmp_path)
        return process.returncode, json.loads(process.stdout) if process.stdout else process.stderr

    # One formula stays where it was, and another's place is taken by other bytes.
    shutil.copytree(tmp_path / "formulas", tmp_path / "moved")
    _, replaced, *gone = sorted((tmp_path / "formulas").iterdir())
    replaced.write_text("1 0")
    for path in gone:
        path.unlink()
    code, result = compare("late", "quick")
    assert (code, result["verdict"], result["instances"], result["b"]["uncertain"]) == (5, "runs_are_missing", 12, 11)
    code, result = compare("late", "quick", "--formulas", "moved")
    assert (code, result["faster"], result["a"]["uncertain"], result["b"]["uncertain"]) == (0, "b", 0, 0)
    code, result = compare("quick", "late")
    assert (code, result["new_runs"]) == (3, 0) and compare("quick", "quick")[0] == 4


def test_a_folder_without_its_journal_is_the_same_scenario_and_serves(collected, tmp_path):
    shutil.copytree(collected / "runs", tmp_path / "runs", ignore=shutil.ignore_patterns("journal.jsonl"))
    (whole, _), exported = load_scenarios([collected / "runs"], None), load_scenario(tmp_path / "runs")
    assert (exported.solvers, exported.forms) == (whole.solvers, ("circuit >",)) and {*exported.steps} == {*whole.steps}
    assert exported.digests.tolist() == whole.digests.tolist()
    for table in ("runtime", "words", "load_time", "transform_cost", "transform_status"):
        np.testing.assert_allclose(getattr(exported, table), getattr(whole, table), rtol=1e-5)
    succeeds("train", tmp_path / "runs", "--out", tmp_path / "b")
    assert satfolio("solve", "-", "--bundle", tmp_path / "b", text="1 2 0").returncode == 10


def test_an_export_of_format_1_gets_the_definitions_of_its_time(tmp_path):
    scenario = Scenario.blank("old", 10.0, ["a"], (SolverFacts("symmetry", "1", False),), STEPS, resumes=True)
    scenario.run_status[:] = RunStatus.OK
    write_aslib(scenario, tmp_path)
    (tmp_path / "satfolio_details.arff").unlink()
    description = yaml.safe_load((path := tmp_path / "description.txt").read_text())
    path.write_text(yaml.safe_dump(description | {"satfolio": {"format": 1, "resumes": True}}))
    assert load_scenario(tmp_path).solvers == (SolverFacts("symmetry", "1, 4.0.4", True, "symmetry > kissat"),)


def test_evaluating_by_instance_groups(collected, tmp_path):
    names = load_scenarios([collected / "runs"], None)[0].instances
    (groups := tmp_path / "groups.csv").write_text("instance,group\n" + "".join(f"{name},one\n" for name in names))
    assert (
        "in one group"
        in satfolio("train", collected / "runs", "--out", tmp_path / "b", "--instance-groups", groups).stderr
    )
    groups.write_text("instance,group\n" + "".join(f"{name},{row % 2}\n" for row, name in enumerate(names)))
    assert json.loads(succeeds("evaluate", collected / "runs", "--instance-groups", groups, "--json"))["speed_up"] > 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train runs --out b --relaxed", "--relaxed has no effect"),
        ("train runs --out b --no-shipped-runs", "--no-shipped-runs has no effect"),
        ("train runs --out b --memory-limit 1G", "--memory-limit has no effect"),
        ("train runs --out b --groups size,lp", "no feature group 'lp'"),
        ("evaluate runs --classes none", "--classes has no effect"),
        ("evaluate runs --method satzilla --classes none --labels x", "--labels has no effect"),
        ("collect formulas --out other --scheduler 127.0.0.1:0 --workers 2", "--workers has no effect"),
    ],
)
def test_no_option_is_ignored(collected, command, message):
    process = satfolio(*command.split(), cwd=collected)
    assert process.returncode in (1, 2) and message in process.stderr


def test_the_daemon_loads_nothing_of_the_training_tool():
    program = (
        "import sys, satfolio_server.cli.main as main, satfolio_server.cli.daemon.serve; main.build_parser('serve');"
        "print([name for name in sys.modules if '.training' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_the_manuals_members(tmp_path):
    page = (Path(__file__).parents[2] / "docs/operating.md").read_text()
    (config := tmp_path / "satfolio.toml").write_text("[members]" + page.split("```toml\n[members]")[1].split("```")[0])
    for name in ("kissat-stable", "circuit-cadical"):
        process = satfolio("solve", "-", "--config", config, "--solver", name, text="3 0 -3 1 0 -3 2 0 3 -1 -2 0")
        assert process.returncode == 10 and name in process.stdout, process.stderr
