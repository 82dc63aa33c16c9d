"""Turns a journal into the tables that training reads."""

from pathlib import Path

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.tables.loading import load_scenario
from satfolio_models.tables.scenario import FOLDS, RunStatus, Scenario, StepStatus
from satfolio_server.training.collection.journal import FILE_NAME, read_journal
from satfolio_server.training.collection.records import SOLVED, Records

_RUN_STATUS = {"time_up": RunStatus.TIMEOUT, "out_of_memory": RunStatus.MEMOUT, "gave_up": RunStatus.OTHER}
_RUN_STATUS |= dict.fromkeys(SOLVED, RunStatus.OK)
_STEP_STATUS = {"finished": StepStatus.OK, "time_up": StepStatus.TIMEOUT, "out_of_memory": StepStatus.MEMOUT}
_STEP_STATUS |= dict.fromkeys(SOLVED, StepStatus.PRESOLVED)
_SHIPPED_RUNS = Path(__file__).parents[2] / "default-runs.jsonl"
"""In the repository it is a link to the journal of `scenarios/corpus-train`, and in the wheel a copy."""


def shipped_scenario() -> Scenario:
    return tabulate(read_journal(_SHIPPED_RUNS), "shipped")


def load_with_provenance(folder: Path, cutoff: float | None) -> tuple[Scenario, list[str]]:
    """Any scenario, with what only a journal knows: the formulas' digests, and warnings about the machines."""
    scenario = load_scenario(folder, cutoff)
    if not (folder / FILE_NAME).exists():
        return scenario, []
    journal = read_journal(folder / FILE_NAME)
    digest_of = {name: digest for digest, name in journal.formulas.items()}
    scenario.digests[:] = [digest_of.get(name, "") for name in scenario.instances]
    return scenario, journal.machine_warnings()


def tabulate(journal: Records, name: str) -> Scenario:
    assert journal.cutoff is not None
    digests = sorted(journal.formulas, key=journal.formulas.__getitem__)
    steps = tuple(FeatureStep(group.name, tuple(group.features)) for group in journal.groups.values())
    solvers = tuple(SolverFacts(s.name, s.version, s.complete) for s in journal.solvers.values())
    scenario = Scenario.blank(
        name, journal.cutoff, [journal.formulas[d] for d in digests], solvers, steps, resumes=True
    )
    scenario.digests[:] = digests
    scenario.folds[np.argsort(digests)] = 1 + np.arange(len(digests)) % FOLDS
    for row, digest in enumerate(digests):
        runs, measured = journal.runs(digest), journal.features[digest]
        ends = {run.end for run in runs.values()} | {record.end for record in measured.values()}
        answer = next((end for end in SOLVED if end in ends), "")  # SAT comes first: it was checked.
        scenario.answers[row] = answer.upper()
        for column, solver in enumerate(solvers):
            if run := runs.get(solver.name):
                status = _RUN_STATUS.get(run.end, RunStatus.CRASH)
                if run.end in SOLVED and run.end != answer:
                    status = RunStatus.CRASH
                elif status == RunStatus.OK and run.seconds > journal.cutoff:
                    status = RunStatus.TIMEOUT
                seconds = max(run.seconds, run.cap) if status == RunStatus.TIMEOUT else run.seconds
                scenario.run_status[row, column] = status
                scenario.runtime[row, column] = min(seconds, journal.cutoff)
        for column, step in enumerate(steps):
            if record := measured.get(step.name):
                scenario.step_status[row, column] = _STEP_STATUS.get(record.end, StepStatus.CRASH)
                scenario.step_cost[row, column] = record.seconds
                scenario.values[row, scenario.columns_of([step])] = record.values or np.nan
    return scenario
