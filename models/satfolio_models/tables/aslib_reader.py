"""Reads an ASlib runtime scenario, with the oddities that published ones have."""

import graphlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.errors import DataError
from satfolio_models.tables.arff import Table, read_arff
from satfolio_models.tables.aslib_writer import FORMAT_VERSION
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus

_STANDS_FOR_MISSING = -512
_FAILED_STEP_SECONDS = 60.0
"""For a failed step with no recorded cost, where the scenario states no feature cutoff either."""
_FAILED = (StepStatus.TIMEOUT, StepStatus.MEMOUT, StepStatus.CRASH, StepStatus.OTHER)


def read_aslib(folder: Path) -> Scenario:
    path = folder / "description.txt"
    if not path.is_file():
        raise DataError(f"{folder} is not an ASlib scenario: it has no description.txt")
    runs = read_arff(folder / "algorithm_runs.arff")
    try:
        description = yaml.safe_load(path.read_bytes())
        scenario = _blank_scenario(description, runs)
        feature_cutoff = runs.number(str(description.get("features_cutoff_time") or "?"))
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{path} is malformed: {error!r}") from None
    row_of = {instance: row for row, instance in enumerate(scenario.instances)}

    def cells(name: str, columns: list[str], required: bool = True) -> Iterator[tuple[Table, int, list[str]]]:
        if required or (folder / name).exists():
            table = read_arff(folder / name)
            positions = [table.position(column) for column in columns]
            yield from ((table, row_of[r[0]], [r[p] for p in positions]) for r in table.rows if r[0] in row_of)

    _fill_runs(scenario, runs, row_of)
    steps = [step.name for step in scenario.steps]
    for table, row, values in cells("feature_values.arff", scenario.feature_names):
        scenario.values[row] = list(map(table.number, values))
    scenario.values[(scenario.values == _STANDS_FOR_MISSING) | np.isinf(scenario.values)] = np.nan
    for _, row, statuses in cells("feature_runstatus.arff", steps):
        scenario.step_status[row] = [StepStatus.__members__.get(s.upper(), StepStatus.UNKNOWN) for s in statuses]
    for table, row, costs in cells("feature_costs.arff", steps, required=False):
        failed = np.isin(scenario.step_status[row], _FAILED)
        unrecorded = failed * (_FAILED_STEP_SECONDS if math.isnan(feature_cutoff) else feature_cutoff)
        recorded = np.array(list(map(table.number, costs)))
        scenario.step_cost[row] = np.where(np.isnan(recorded), unrecorded, recorded).clip(0)
    for table, row, (fold,) in cells("cv.arff", ["fold"], required=False):
        scenario.folds[row] = np.nan_to_num(table.number(fold))
    if (truth := folder / "ground_truth.arff").exists():
        for instance, *labels in read_arff(truth).rows:
            if instance in row_of:
                scenario.answers[row_of[instance]] = next(
                    (a.upper() for a in labels if a.upper() in ("SAT", "UNSAT")), ""
                )
    scenario.classes[:] = scenario.answers
    return scenario


def _blank_scenario(description: dict[str, Any], runs: Table) -> Scenario:
    if np.ravel(description["performance_type"])[0] != "runtime":
        raise DataError("only scenarios that measure runtime can be used")
    ours = description.get("satfolio", {})
    if ours.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise DataError(f"the scenario's format {ours['format']} needs a newer satfolio")
    cutoff = float(description["algorithm_cutoff_time"])
    if not (runs.rows and 0 < cutoff < math.inf):
        raise DataError("the scenario needs a cutoff above 0 and at least one run")
    facts = description["metainfo_algorithms"] if ours else {}
    names = sorted({row[runs.position("algorithm")] for row in runs.rows})
    solvers = tuple(
        SolverFacts(n, facts[n]["version"], facts[n]["complete"]) if ours else SolverFacts(n) for n in names
    )
    steps = {
        str(name): FeatureStep(str(name), _names(step.get("provides")), _names(step.get("requires")))
        for name, step in description["feature_steps"].items()
    }
    order = graphlib.TopologicalSorter({name: step.requires for name, step in steps.items()}).static_order()
    instances = list(dict.fromkeys(row[0] for row in runs.rows))
    name = str(description.get("scenario_id", runs.path.parent.name))
    return Scenario.blank(name, cutoff, instances, solvers, tuple(steps[n] for n in order), ours.get("resumes", False))


def _names(listed: list[Any] | str | None) -> tuple[str, ...]:
    return (listed,) if isinstance(listed, str) else tuple(map(str, listed or ()))


def _fill_runs(scenario: Scenario, runs: Table, row_of: dict[str, int]) -> None:
    solver_at, status_at = runs.position("algorithm"), runs.position("runstatus")
    column_of = {name: column for column, name in enumerate(scenario.solver_names)}
    for run in runs.rows:
        seconds = runs.number(run[solver_at + 1])
        status = RunStatus.__members__.get(run[status_at].upper(), RunStatus.OTHER)
        if status == RunStatus.OK and not seconds <= scenario.cutoff:
            status = RunStatus.TIMEOUT
        cell = row_of[run[0]], column_of[run[solver_at]]
        scenario.run_status[cell] = status
        scenario.runtime[cell] = 0.0 if math.isnan(seconds) else min(max(seconds, 0.0), scenario.cutoff)
