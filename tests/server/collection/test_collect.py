import shutil
import subprocess
from random import Random

import numpy as np
import psutil
import pytest

from benchmarks.daemon import SATFOLIO
from satfolio_models.tables.aslib_reader import read_aslib
from satfolio_models.tables.scenario import RunStatus, StepStatus
from satfolio_server.errors import InputError
from satfolio_server.training.collection.journal import Journal
from satfolio_server.training.collection.tabulation import load_scenarios
from tests.support.formulas import XOR_GATE, dimacs, hard_formula, uniform_formula
from tests.support.journals import records
from tests.support.portfolios import write_fake_config
from tests.support.processes import all_ended, eventually, satfolio


@pytest.fixture
def formulas(tmp_path):
    (folder := tmp_path / "formulas").mkdir()
    for seed in range(6):
        (folder / f"it's {seed}, really.cnf").write_bytes(dimacs(uniform_formula(Random(seed), 8, 12 + 12 * seed)))
    return folder


def collect(*arguments):
    process = satfolio("collect", *arguments)
    assert process.returncode == 0, process.stderr
    return process


def test_only_what_is_missing_is_run(formulas, tmp_path):
    out = tmp_path / "scenario"
    (formulas / "notes.txt").write_text("not a formula")
    first = collect(formulas, "--out", out, "--solvers", "kissat", "--groups", "size", "--cutoff", 5)
    assert "12 new runs" in first.stdout and "skipped" in first.stderr and "7/7" in first.stderr
    run = records(out)[0]
    assert (run["cap"], run["version"]) == (5, "4.0.4")
    assert 0 < run["load_seconds"] < run["wall_seconds"] and run["cpu_seconds"] > 0 and "memory_bytes" in run

    moved = shutil.move(formulas, tmp_path / "moved")
    assert " 0 new runs" in collect(moved, "--out", out, "--solvers", "kissat", "--groups", "size").stdout
    (moved / "new.cnf").write_text("1 0")
    assert "16 new runs" in collect(moved, "--out", out, "--solvers", "kissat,glucose", "--groups", "size,horn").stdout

    scenario = read_aslib(out)
    assert (len(scenario), scenario.cutoff, scenario.solver_names) == (7, 5, ["glucose", "kissat"])
    assert scenario.solved.all() and np.isfinite(scenario.values).all() and set(scenario.answers) == {"SAT", "UNSAT"}
    assert "formulas/it's 0, really.cnf" in scenario.instances

    assert satfolio("train", out, "--out", tmp_path / "own.bundle").returncode == 0
    assert satfolio("solve", moved / "new.cnf", "--bundle", tmp_path / "own.bundle").returncode == 10


def test_a_new_version_or_a_longer_cutoff_is_run_again(formulas, tmp_path):
    out, file = tmp_path / "scenario", next(formulas.iterdir())
    common = file, "--out", out, "--groups", "size", "--solvers", "hang,crash", "--config"
    collect(*common, write_fake_config(tmp_path), "--cutoff", 0.5)
    collect(*common, write_fake_config(tmp_path), "--cutoff", 0.6)
    collect(*common, write_fake_config(tmp_path, version="2"))
    made = [(run["solver"], run["version"], run["cap"]) for run in records(out)]
    assert made == [
        ("hang", "1", 0.5),
        ("crash", "1", 0.5),
        ("hang", "1", 0.6),
        ("hang", "2", 0.6),
        ("crash", "2", 0.6),
    ]


def test_a_kill_loses_no_finished_run(formulas, tmp_path, fake_config):
    out = tmp_path / "scenario"
    arguments = [formulas, "--out", out, "--solvers", "kissat,hang", "--cutoff", 0.3, "--config", fake_config]
    process = psutil.Popen([*SATFOLIO, "collect", *map(str, arguments), "--workers", "1"], stderr=subprocess.DEVNULL)
    eventually(lambda: (out / "journal.jsonl").exists() and len(records(out)) >= 3)
    with pytest.raises(InputError, match="another `collect`"):
        Journal(out)
    family = process.children(recursive=True)
    process.kill()
    process.wait()
    eventually(lambda: all_ended(family))
    before = records(out)
    with (out / "journal.jsonl").open("a") as journal:
        journal.write('{"record":"run","formu')
    collect(*arguments)
    assert len(before) < 12 == len(records(out)) and records(out)[: len(before)] == before


def test_adaptive_caps_are_kept_as_lower_bounds(tmp_path, fake_config):
    (easy := tmp_path / "easy.cnf").write_text("1 0")
    (hard := tmp_path / "hard.cnf").write_bytes(dimacs(hard_formula()))
    out = tmp_path / "scenario"
    collect(easy, hard, "--out", out, "--solvers", "hang,kissat", "--patience", 0.5, "--config", fake_config)
    scenario = read_aslib(out)
    assert scenario.run_status.tolist() == [[RunStatus.TIMEOUT, RunStatus.OK], [RunStatus.TIMEOUT] * 2]
    assert [run["cap"] for run in records(out) if run["solver"] == "hang"] in ([0.1, 0.5], [0.5, 0.1])
    assert 0.1 <= scenario.unsolved_within[0, 0] < scenario.cutoff


def test_disagreement_stops_the_collection(tmp_path, fake_config):
    (file := tmp_path / "one.cnf").write_text("1 0")
    common = file, "--out", tmp_path / "scenario", "--config", fake_config, "--solvers"
    for _ in range(2):
        process = satfolio("collect", *common, "lie_unsat,kissat")
        assert process.returncode == 1 and "lie_unsat says UNSAT, but kissat found an assignment" in process.stderr
    collect(*common, "kissat")
    assert read_aslib(tmp_path / "scenario").run_status.tolist() == [[RunStatus.OK, RunStatus.CRASH]]


def test_someone_elses_scenario_is_not_overwritten(tmp_path):
    (tmp_path / "algorithm_runs.arff").write_text("precious")
    with pytest.raises(InputError, match="did not make"):
        Journal(tmp_path)


def test_transforms_are_recorded_once_and_runs_under_their_definitions(tmp_path):
    (circuit := tmp_path / "circuit.cnf").write_bytes(dimacs(XOR_GATE))
    (plain := tmp_path / "plain.cnf").write_bytes(dimacs(uniform_formula(Random(0), 50, 300)))
    out, config = tmp_path / "scenario", tmp_path / "members.toml"

    def new_runs(**definitions):
        before = len(records(out)) if out.exists() else 0
        config.write_text("[members]\n" + "".join(f'{name} = "{text}"\n' for name, text in definitions.items()))
        collect(
            circuit, plain, "--out", out, "--config", config, "--groups", "circuit", "--solvers", ",".join(definitions)
        )
        return records(out)[before:]

    runs = new_runs(a="circuit > kissat", b="circuit > kissat(stable=0)")
    transforms = {record["formula"]: record for record in records(out, "transform")}
    assert sorted((r["form"], r["end"]) for r in transforms.values()) == [
        ("circuit >", "finished"),
        ("circuit >", "gave_up"),
    ]
    assert len(runs) == 4 and len({run["member"] for run in runs}) == 2
    for run in runs:
        assert run["seconds"] == pytest.approx(transforms[run["formula"]]["seconds"] + run["cpu_seconds"], abs=1e-5)

    changed = new_runs(a="circuit > kissat(seed=1)", b="circuit>kissat(stable=0,seed=0)", renamed="circuit > kissat")
    assert [run["solver"] for run in changed] == ["a", "a"] and changed[0]["member"] not in {r["member"] for r in runs}
    assert len(records(out, "transform")) == 2
    scenario, _ = load_scenarios([out], None)
    assert scenario.solvers[0].definition == "circuit > kissat(seed=1)" and scenario.forms == ("circuit >",)
    assert scenario.transform_status.tolist() == [[StepStatus.OK], [StepStatus.OTHER]]
    assert scenario.solved.tolist() == [[True] * 3, [False] * 3]
