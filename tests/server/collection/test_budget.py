import json
import signal
import subprocess
from pathlib import Path
from random import Random

import psutil
import pytest

from benchmarks.daemon import SATFOLIO
from satfolio_models.bundle import read_bundle
from satfolio_server.catalog.members import built_in_members, installed, parse_member
from satfolio_server.cli.training.arguments import duration
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.training.budgeted import BudgetedTraining
from satfolio_server.training.collection.budget import MOST_FORMULAS, sample
from satfolio_server.training.collection.records import Records, RunRecord, SolverRecord
from satfolio_server.training.collection.solver_scores import SLOWEST_PACE, SolverScores
from tests.support.formulas import dimacs, hard_formula, uniform_formula
from tests.support.journals import records
from tests.support.processes import eventually, satfolio


def test_an_interrupted_training_resumes_while_its_files_change(tmp_path, fake_config):
    for seed in range(5):
        (tmp_path / f"{seed}.cnf").write_bytes(dimacs(uniform_formula(Random(seed), 8, 12 + 12 * seed)))
    (tmp_path / "hard.cnf").write_bytes(dimacs(hard_formula()))
    (tmp_path / ".partial").write_text("1 0")
    out, runs = tmp_path / "own.bundle", tmp_path / "own.bundle.runs"
    flags = ["--solvers", "kissat,hang", "--groups", "size", "--config", fake_config, "--workers", 1]
    arguments = ["train", tmp_path, "--out", out, "--no-shipped-runs", *flags]
    process = psutil.Popen([*SATFOLIO, *map(str, arguments), "--budget", "1h"], stderr=subprocess.DEVNULL)
    eventually(lambda: (runs / "journal.jsonl").exists() and len(records(runs)) >= 12, seconds=200)
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 130 and (runs / "algorithm_runs.arff").exists()
    with (runs / "journal.jsonl").open("a") as journal:
        print(json.dumps(records(runs)[0] | {"processor": "Another one"}), file=journal)
    before = records(runs)

    (tmp_path / "0.cnf").unlink()
    (tmp_path / "1.cnf").write_text("1 2 0")
    finished = satfolio(*arguments, "--budget", "10m", "--cutoff", 0.2)
    assert finished.returncode == 0, finished.stderr
    assert "trained on 7 formulas\n" in finished.stdout and " 0 files skipped" in finished.stdout
    assert "unlike machines" in finished.stderr and " left, " in finished.stderr
    after = records(runs)
    solved = [run["formula"] for run in after if run["end"] in ("sat", "unsat") and run["processor"] != "Another one"]
    assert after[: len(before)] == before and len(solved) == len(set(solved)) == 6


def test_the_budget_ends_runs_that_would_go_on(tmp_path):
    (file := tmp_path / "hard.cnf").write_bytes(dimacs(hard_formula()))
    process = satfolio("train", file, "--out", tmp_path / "b", "--budget", "5s", "--cutoff", 1e6, "--solvers", "kissat")
    assert process.returncode == 1 and "give a longer" in process.stderr


def test_formulas_without_a_budget_are_explained(tmp_path):
    assert "give a --budget" in satfolio("train", tmp_path, "--out", tmp_path / "b").stderr


def test_paces_follow_who_wins_and_a_slow_solver_can_recover():
    known, members = Records(), list(built_in_members().values())
    for member in members:
        known.remember(SolverRecord(member.name, "", member.declared.complete, member.definition))
    scores = SolverScores(known, members, 10, read_bundle(SHIPPED_BUNDLE).portfolio)

    def win(winner, formulas):
        for formula in formulas:
            for name, pace in scores.paces(formula)[0].items():
                end, seconds = ("sat", 1) if name == winner else ("time_up", 3 * pace)
                known.remember(
                    RunRecord(formula, name, "", known.solvers[name].fingerprint, end, seconds, seconds, 0, 0, 0, 0, "")
                )
            scores.learn(formula)
        return scores.paces("new")

    paces, leader = win("glucose", "abcdefghij")
    assert leader == "glucose" and SLOWEST_PACE <= paces["paws"] < 0.25 and sum(paces.values()) < 5
    paces, leader = win("paws", "klmnopqrstuvwxyz")
    assert leader == "paws" and any(paces[member.name] == 1 for member in members if member.always_answers)


def test_the_sample_is_bounded_and_stays_put_when_files_are_added():
    files = [Path(f"{number}.cnf") for number in range(MOST_FORMULAS + 100)]
    few, all_ = sample(files[:50], seed=0), sample(files, seed=0)
    assert len(all_) == MOST_FORMULAS and few != sample(files[:50], seed=1)
    assert [path for path in all_ if path in few] == [path for path in few if path in all_]


def test_by_default_the_shipped_and_the_configured_members_are_measured():
    settings = Settings(configured=(parse_member("mine", "kissat(seed=3)"),))
    training = BudgetedTraining(60, None, settings, borrows=False)
    usual, everything = ({member.name for member in training.members(None, wanted)} for wanted in (False, True))
    missing = settings.members.keys() - installed(settings.members).keys()
    assert usual == {"mine", *read_bundle(SHIPPED_BUNDLE).portfolio.solver_names} - missing
    assert everything == usual | installed(settings.members).keys()


def test_durations():
    assert list(map(duration, ["45", "90s", "30m", "1.5h", "1h30m", "2 min"])) == [45, 90, 1800, 5400, 5400, 120]
    for text in ("", "0", "-1m", "soon", "30ms", "nan"):
        with pytest.raises(ValueError, match="such as 90s"):
            duration(text)
