"""The online procedure, on a real daemon whose bundle ranks fake solvers first."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from benchmarks.daemon import running_daemon
from benchmarks.formulas import easy_formula, write_plain
from satfolio_client import Client, Reason, Stage
from tests.support.formulas import XOR_GATE, hard_formula, satisfies, uniform_formula
from tests.support.portfolios import ranked_portfolio, write_bundle
from tests.support.processes import eventually, fakes_below, with_abc

CLAUSES = [[1, 2], [-1, 3], [-2]]


@pytest.fixture
def serving(tmp_path, fake_config):
    with contextlib.ExitStack() as stack:

        def serve(*arguments, **options):
            bundle = write_bundle(tmp_path / "test.bundle", ranked_portfolio(*arguments, **options))
            flags = "--config", fake_config, "--bundle", bundle, "--workers", 1, "--memory-limit", "300M"
            daemon = stack.enter_context(running_daemon(*flags))
            return daemon, stack.enter_context(Client(daemon.address))

        yield serve


def story(result):
    return [f"{step.stage.name} {step.name} {step.end.name}" for step in result.trace if step.name]


def test_presolvers_then_features_then_the_next_solver_after_each_failure(serving):
    ranking = ["crash", "eat_memory", "lie_sat", "give_up", "glucose", "kissat"]
    _, client = serving(ranking, presolvers=[("hang", 0.05), ("fork_and_hang", 0.1)])
    result = client.solve(CLAUSES, timeout=60)
    assert story(result) == [
        "PRESOLVE hang TIME_UP",
        "PRESOLVE fork_and_hang TIME_UP",
        "FEATURES size FINISHED",
        "SOLVE crash CRASHED",
        "SOLVE eat_memory OUT_OF_MEMORY",
        "SOLVE lie_sat WRONG_ASSIGNMENT",
        "SOLVE give_up GAVE_UP",
        "SOLVE glucose SAT",
    ]
    assert result.solver == "glucose" and satisfies(CLAUSES, result.assignment)


def test_the_backup_runs_when_features_time_out(serving, tmp_path):
    _, client = serving(
        ["crash", "glucose"], backups=["glucose"], groups=["clause_graph", "size"], feature_seconds=1e-4
    )
    write_plain(easy_formula(400_000), path := tmp_path / "large.cnf")
    assert story(client.solve(path, timeout=60)) == ["FEATURES clause_graph TIME_UP", "BACKUP glucose SAT"]


def test_a_probe_that_solves_the_formula_ends_the_request(serving):
    _, client = serving(["hang"], groups=["size", "dpll", "horn"])
    result = client.solve(CLAUSES, timeout=60)
    assert story(result) == ["FEATURES size FINISHED", "FEATURES dpll SAT"] and satisfies(CLAUSES, result.assignment)


def test_a_presolver_that_is_chosen_again_is_not_restarted(serving):
    daemon, client = serving(["slow"], presolvers=[("slow", 0.4)])
    with ThreadPoolExecutor() as threads:
        reply, started = threads.submit(client.solve, CLAUSES, 60), set()
        eventually(lambda: started.update(fakes_below(daemon.process, "slow")) or reply.done())
    assert story(reply.result()) == ["PRESOLVE slow TIME_UP", "FEATURES size FINISHED", "SOLVE slow SAT"]
    assert len(started) == 1


def test_the_search_goes_on_past_the_training_cutoff(serving):
    _, client = serving(["hang", "slow"], backups=["slow", "hang"], cutoff=0.05)
    result = client.solve(CLAUSES, timeout=60)
    assert story(result)[-1] == "BACKUP slow SAT"


def test_one_deadline_covers_the_wait_for_a_core(serving):
    _, client = serving(["kissat"])
    with ThreadPoolExecutor(12) as threads:
        results = list(threads.map(lambda _: client.solve(hard_formula(), 0.1), range(12)))
    assert {result.reason for result in results} == {Reason.TIMEOUT}
    assert any(step.stage is Stage.QUEUE and step.seconds > 0.05 for result in results for step in result.trace)


def test_a_transform_runs_once_for_the_features_and_the_members_that_share_it(serving):
    definitions = {"a": "circuit > give_up", "b": "circuit > reencode > lie_sat", "c": "circuit > reencode > glucose"}
    _, client = serving(list(definitions), groups=["circuit"], definitions=definitions)
    result = client.solve(XOR_GATE, timeout=60)
    assert story(result) == [
        "FEATURES circuit > FINISHED",
        "FEATURES circuit FINISHED",
        "SOLVE a GAVE_UP",
        "SOLVE circuit > reencode > FINISHED",
        "SOLVE b WRONG_ASSIGNMENT",
        "SOLVE c SAT",
    ]
    assert result.solver == "c" and satisfies(XOR_GATE, result.assignment)


def test_a_transform_that_crashes_or_does_not_apply_costs_only_time(serving, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", with_abc(tmp_path, "kill -SEGV $$"))
    definitions = {"a": "circuit > sweep > kissat", "b": "circuit > sweep > glucose"}
    _, client = serving([*definitions, "minisat"], definitions=definitions)
    crashed, no_circuit = (client.solve(clauses, 60) for clauses in (XOR_GATE, uniform_formula(Random(0), 50, 300)))
    assert story(crashed)[1:] == ["SOLVE circuit > FINISHED", "SOLVE circuit > sweep > CRASHED", "SOLVE minisat SAT"]
    assert story(no_circuit)[1:] == ["SOLVE circuit > GAVE_UP", "SOLVE minisat UNSAT"]


def test_a_transform_may_answer_but_does_not_run_for_a_core(serving):
    _, client = serving(["circuit-minicdcl", "cadical"])
    plain, with_core = (client.solve(XOR_GATE, 60, assumptions=[1, 2], core=core) for core in (False, True))
    assert story(plain)[1:] == ["SOLVE circuit > UNSAT"]
    assert story(with_core)[1:] == ["SOLVE cadical UNSAT"] and sorted(with_core.core) == [1, 2]


def test_one_solver_runs_twice_with_other_parameters(serving):
    definitions = {"brief": "probsat(flips=1)", "patient": "probsat(seed=2)"}
    _, client = serving([*definitions, "hang"], definitions=definitions)
    result = client.solve(uniform_formula(Random(0), 200, 600), timeout=60)
    assert story(result)[1:] == ["SOLVE brief GAVE_UP", "SOLVE patient SAT"]
