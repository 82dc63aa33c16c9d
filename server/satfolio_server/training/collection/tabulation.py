"""Turns journals into the tables that training reads."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.tables.loading import load_scenario
from satfolio_models.tables.scenario import FOLDS, RunStatus, Scenario, StepStatus
from satfolio_server.errors import InputError
from satfolio_server.training.collection.journal import FILE_NAME, read_journals
from satfolio_server.training.collection.records import SOLVED, Records, RunRecord

_RUN_STATUS = {"time_up": RunStatus.TIMEOUT, "out_of_memory": RunStatus.MEMOUT, "gave_up": RunStatus.OTHER}
_RUN_STATUS |= dict.fromkeys(SOLVED, RunStatus.OK)
_STEP_STATUS = {"finished": StepStatus.OK, "time_up": StepStatus.TIMEOUT, "out_of_memory": StepStatus.MEMOUT}
_STEP_STATUS |= {"gave_up": StepStatus.OTHER} | dict.fromkeys(SOLVED, StepStatus.PRESOLVED)
_SHIPPED_RUNS = Path(__file__).parents[2] / "default-runs"
"""In the repository it holds links to journals in `scenarios/`, and in the wheel copies."""


def shipped_scenario() -> Scenario:
    return tabulate(read_journals(sorted(_SHIPPED_RUNS.iterdir())), "shipped")


def load_scenarios(folders: Sequence[Path], cutoff: float | None) -> tuple[Scenario, list[str]]:
    """One scenario of any kind, or several that `collect` made; and warnings about the machines that made the runs."""
    if foreign := [folder for folder in folders if not (folder / FILE_NAME).exists()]:
        if len(folders) > 1:
            raise InputError(f"{foreign[0]} has no {FILE_NAME}: only scenarios from `collect` can be used together")
        return load_scenario(foreign[0], cutoff), []
    if cutoff is not None:
        raise InputError("--cutoff is for runtimes.csv; a scenario from `collect` states its own")
    records = read_journals([folder / FILE_NAME for folder in folders])
    if not records.formulas:
        raise InputError(f"{folders[0]} has no runs yet")
    return tabulate(records, " + ".join(folder.resolve().name for folder in folders)), records.machine_warnings()


def tabulate(records: Records, name: str) -> Scenario:
    assert records.cutoff is not None
    digests = sorted(records.formulas, key=records.formulas.__getitem__)
    steps = tuple(FeatureStep(group.name, tuple(group.features), form=group.form) for group in records.groups.values())
    solvers = sorted(
        (SolverFacts(**asdict(solver)) for solver in records.solvers.values()), key=lambda facts: facts.name
    )
    forms = tuple(sorted({form for made in records.transforms.values() for form in made}))
    names = [records.formulas[digest] for digest in digests]
    scenario = Scenario.blank(name, records.cutoff, names, tuple(solvers), steps, resumes=True, forms=forms)
    scenario.digests[:] = digests
    scenario.folds[np.argsort(digests)] = 1 + np.arange(len(digests)) % FOLDS
    for row, digest in enumerate(digests):
        _fill_row(scenario, row, records, digest)
    scenario.classes[:] = scenario.answers
    return scenario


def _fill_row(scenario: Scenario, row: int, records: Records, digest: str) -> None:
    runs, measured, transforms = records.runs(digest), records.features[digest], records.transforms[digest]
    ends = {record.end for kind in (runs, measured, transforms) for record in kind.values()}
    answer = next((end for end in SOLVED if end in ends), "")  # SAT comes first: it was checked.
    scenario.answers[row], scenario.words[row] = answer.upper(), records.words.get(digest, 0)
    for column, solver in enumerate(scenario.solvers):
        if run := runs.get(solver.name):
            status = scenario.run_status[row, column] = _run_status(run, answer, scenario.cutoff)
            seconds = max(run.seconds, run.cap) if status == RunStatus.TIMEOUT else run.seconds
            scenario.runtime[row, column] = min(seconds, scenario.cutoff)
            scenario.load_time[row, column] = np.nan if run.load_seconds is None else run.load_seconds
    for column, form in enumerate(scenario.forms):
        if transform := transforms.get(form):
            scenario.transform_status[row, column] = _STEP_STATUS.get(transform.end, StepStatus.CRASH)
            scenario.transform_cost[row, column] = transform.seconds
    for column, step in enumerate(scenario.steps):
        if record := measured.get(step.name):
            scenario.step_status[row, column] = _STEP_STATUS.get(record.end, StepStatus.CRASH)
            scenario.step_cost[row, column] = record.seconds
            scenario.values[row, scenario.columns_of([step])] = record.values or np.nan


def _run_status(run: RunRecord, answer: str, cutoff: float) -> RunStatus:
    if run.end not in SOLVED:
        return _RUN_STATUS.get(run.end, RunStatus.CRASH)
    return RunStatus.CRASH if run.end != answer else RunStatus.TIMEOUT if run.seconds > cutoff else RunStatus.OK
