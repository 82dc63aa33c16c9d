"""Reads an ASlib runtime scenario, with the oddities that published ones have. Columns are found by name."""

import graphlib
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import yaml

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.errors import DataError
from satfolio_models.migration import member_of_format_1
from satfolio_models.tables.arff import Row, Table, read_arff
from satfolio_models.tables.aslib_writer import DETAILS, FORMAT_VERSION
from satfolio_models.tables.matching import check_coverage, warn
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus

Status = TypeVar("Status", RunStatus, StepStatus)
RowsByKey = dict[tuple[str, ...], Row]

_STANDS_FOR_MISSING = -512
_FAILED_STEP_SECONDS = 60.0
"""For a failed step with no recorded cost, where the scenario states no feature cutoff either."""
_FAILED = (StepStatus.TIMEOUT, StepStatus.MEMOUT, StepStatus.CRASH, StepStatus.OTHER)
_RUN_STATUSES = {status.name.lower(): status for status in RunStatus} | {"?": RunStatus.OTHER}
_STEP_STATUSES = {status.name.lower(): status for status in StepStatus}
_STEP_STATUSES |= dict.fromkeys(("?", "not_applicable"), StepStatus.UNKNOWN)


def read_aslib(folder: Path) -> Scenario:
    path = folder / "description.txt"
    if not path.is_file():
        raise DataError(f"{folder} is not an ASlib scenario: it has no description.txt")
    table = read_arff(folder / "algorithm_runs.arff")
    runs = _first_repetitions(table, "instance_id", "algorithm")
    try:
        description = yaml.safe_load(path.read_bytes())
        runtime_column = _runtime_column(description, table)
        scenario = _blank_scenario(description, runs, folder)
        stated = description.get("features_cutoff_time")
        failed_step_seconds = _FAILED_STEP_SECONDS if stated in (None, "?", 0) else float(stated)
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"{path} is malformed: {error!r}") from None
    _fill_runs(scenario, table, runs, runtime_column)
    _fill_features(scenario, folder, failed_step_seconds)
    if (path := folder / "cv.arff").exists():
        _fill_folds(scenario, read_arff(path))
    if (path := folder / "ground_truth.arff").exists():
        _fill_answers(scenario, read_arff(path))
    if (path := folder / f"{DETAILS}.arff").exists():
        _fill_details(scenario, read_arff(path))
    return scenario


def _first_repetitions(table: Table, *key_names: str) -> RowsByKey:
    key_columns, repetition_column = list(map(table.position, key_names)), table.find("repetition")
    by_key: dict[tuple[str, ...], dict[float, Row]] = {}
    for row in table.rows:
        key = tuple(_name(table, row, column) for column in key_columns)
        repetition = 1 if repetition_column is None else _whole_number(table, row, repetition_column)
        if (earlier := by_key.setdefault(key, {}).setdefault(repetition, row)) is not row:
            raise DataError(f"{table.path}: lines {earlier.line} and {row.line} are both for {' and '.join(key)}")
    if later := len(table.rows) - len(by_key):
        warn(f"{table.path}: only first repetitions are used, which leaves out {later} rows")
    return {key: repetitions[min(repetitions)] for key, repetitions in by_key.items()}


def _by_instance(table: Table, scenario: Scenario) -> Iterator[tuple[int, Row]]:
    rows = {instance: row for (instance,), row in _first_repetitions(table, "instance_id").items()}
    check_coverage(table.path, rows, scenario.instances)
    return ((at, rows[instance]) for at, instance in enumerate(scenario.instances) if instance in rows)


def _name(table: Table, row: Row, column: int) -> str:
    if not (name := row.cells[column]):
        raise table.unexpected(row, column, "a name")
    return name


def _whole_number(table: Table, row: Row, column: int, limit: int = 2**31) -> int:
    if not 0 <= (number := table.number(row, column)) < limit or number % 1:
        raise table.unexpected(row, column, "a whole number")
    return int(number)


def _status(table: Table, row: Row, column: int, statuses: Mapping[str, Status]) -> Status:
    if (name := (row.cells[column] or "?").lower()) not in statuses:
        raise table.unexpected(row, column, f"one of {', '.join(statuses)}")
    return statuses[name]


def _runtime_column(description: dict[str, Any], runs: Table) -> int:
    """The description lists the performance measures with their types, the most important first."""
    measures = _names(description.get("performance_measures", "runtime"))
    types = _names(description["performance_type"])
    if not (timed := [measure for measure, kind in zip(measures, types, strict=False) if kind == "runtime"]):
        raise DataError("only scenarios that measure runtime can be used")
    if timed[0] != measures[0]:
        warn(f"the scenario's first measure is {measures[0]!r}, but only {timed[0]!r} is used")
    # A run's status says whether it solved, so a penalised runtime serves as well as a plain one.
    for name in (timed[0], "runtime", "PAR10"):
        if (column := runs.find(name)) is not None:
            return column
    raise DataError(f"{runs.path} has no attribute {timed[0]!r}, which description.txt names as the runtime")


def _blank_scenario(description: dict[str, Any], runs: RowsByKey, folder: Path) -> Scenario:
    ours = description.get("satfolio", {})
    if ours.get("format", FORMAT_VERSION) not in (1, FORMAT_VERSION):
        raise DataError(f"the scenario's format {ours['format']} needs a newer satfolio")
    cutoff = float(description["algorithm_cutoff_time"])
    if not (runs and 0 < cutoff < math.inf):
        raise DataError("the scenario needs a cutoff above 0 and at least one run")
    names = sorted({solver for _, solver in runs})
    lists = ("metainfo_algorithms", "algorithms_deterministic", "algorithms_stochastic")
    if absent := {name for key in lists for name in _names(description.get(key))} - {*names, "", "?"}:
        warn(f"{folder} has no run of {', '.join(sorted(absent))}, which description.txt lists")
    solvers = tuple(_our_member(name, description) if ours else SolverFacts(name) for name in names)
    step_forms = ours.get("step_forms", {})
    steps = {
        str(name): FeatureStep(
            str(name), _names(step.get("provides")), _names(step.get("requires")), step_forms.get(name, "")
        )
        for name, step in description["feature_steps"].items()
    }
    order = graphlib.TopologicalSorter({name: step.requires for name, step in steps.items()}).static_order()
    instances = list(dict.fromkeys(instance for instance, _ in runs))
    name = str(description.get("scenario_id", folder.name))
    ordered, forms = tuple(steps[name] for name in order), _names(ours.get("forms"))
    return Scenario.blank(name, cutoff, instances, solvers, ordered, ours.get("resumes", False), forms)


def _our_member(name: str, description: dict[str, Any]) -> SolverFacts:
    listed = description["metainfo_algorithms"][name]
    facts = SolverFacts(name, listed["version"], listed["complete"], listed["configuration"])
    return member_of_format_1(facts) if description["satfolio"]["format"] == 1 else facts


def _names(listed: list[Any] | str | None) -> tuple[str, ...]:
    return (listed,) if isinstance(listed, str) else tuple(map(str, listed or ()))


def _fill_runs(scenario: Scenario, table: Table, runs: RowsByKey, runtime_column: int) -> None:
    status_column, unusable = table.position("runstatus"), []
    for cell in np.ndindex(scenario.runtime.shape):
        instance, solver = str(scenario.instances[cell[0]]), scenario.solver_names[cell[1]]
        if not (row := runs.get((instance, solver))):
            unusable.append(f"{solver} on {instance!r}")
            continue
        seconds, status = table.number(row, runtime_column), _status(table, row, status_column, _RUN_STATUSES)
        if status == RunStatus.OK and not seconds >= 0:
            unusable.append(f"{solver} on {instance!r}")
        elif status != RunStatus.NOT_APPLICABLE:
            is_late = status == RunStatus.OK and seconds > scenario.cutoff
            scenario.run_status[cell] = RunStatus.TIMEOUT if is_late else status
            scenario.runtime[cell] = min(seconds, scenario.cutoff) if seconds > 0 else 0.0
    if unusable:
        warn(
            f"{table.path}: {len(unusable)} runs are missing or lack a runtime, such as {unusable[0]}; "
            "they count as unsolved"
        )


def _fill_features(scenario: Scenario, folder: Path, failed_step_seconds: float) -> None:
    table = read_arff(folder / "feature_values.arff")
    columns = list(map(table.position, scenario.feature_names))
    for at, row in _by_instance(table, scenario):
        scenario.values[at] = [table.number(row, column) for column in columns]
    scenario.values[(scenario.values == _STANDS_FOR_MISSING) | np.isinf(scenario.values)] = np.nan

    table = read_arff(folder / "feature_runstatus.arff")
    columns = [table.position(step.name) for step in scenario.steps]
    for at, row in _by_instance(table, scenario):
        scenario.step_status[at] = [_status(table, row, column, _STEP_STATUSES) for column in columns]

    if (path := folder / "feature_costs.arff").exists():
        table = read_arff(path)
        columns = [table.position(step.name) for step in scenario.steps]
        for at, row in _by_instance(table, scenario):
            recorded = np.array([table.number(row, column) for column in columns])
            unrecorded = np.isin(scenario.step_status[at], _FAILED) * failed_step_seconds
            scenario.step_cost[at] = np.where(np.isfinite(recorded), recorded, unrecorded).clip(0)


def _fill_details(scenario: Scenario, table: Table) -> None:
    digests, words = table.position("digest"), table.position("words")
    loads = [table.position(f"load time of {name}") for name in scenario.solver_names]
    costs, statuses = ([table.position(f"{kind} of {form}") for form in scenario.forms] for kind in ("cost", "status"))
    for at, row in _by_instance(table, scenario):
        scenario.digests[at], scenario.words[at] = row.cells[digests] or "", _whole_number(table, row, words, 2**63)
        scenario.load_time[at] = [table.number(row, column) for column in loads]
        scenario.transform_cost[at] = np.nan_to_num([table.number(row, column) for column in costs]).clip(0)
        scenario.transform_status[at] = [_status(table, row, column, _STEP_STATUSES) for column in statuses]


def _fill_folds(scenario: Scenario, table: Table) -> None:
    for at, row in _by_instance(table, scenario):
        scenario.folds[at] = _whole_number(table, row, table.position("fold"))


def _fill_answers(scenario: Scenario, table: Table) -> None:
    """ASlib fixes no name for the column of answers, so without the usual one it is known by its values."""
    usual, names = table.find("satunsat"), table.position("instance_id")
    columns = [column for column in range(len(table.columns)) if column != names] if usual is None else [usual]
    for at, row in _by_instance(table, scenario):
        values = ((row.cells[column] or "").upper() for column in columns)
        scenario.answers[at] = scenario.classes[at] = next((value for value in values if value in ("SAT", "UNSAT")), "")
