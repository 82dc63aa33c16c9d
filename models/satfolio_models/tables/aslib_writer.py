"""Writes a scenario as an ASlib folder."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from satfolio_models.files import replace_file
from satfolio_models.tables.arff import Cell, format_arff
from satfolio_models.tables.scenario import RunStatus, Scenario, StepStatus

FORMAT_VERSION = 2
"""Of what is ours in the folder. Version 1 had no definitions, no forms and no table of details."""
DETAILS = "satfolio_details"
"""A table of what ASlib has no place for: digests, sizes, load times and transforms."""
_UNKNOWN = "?"
_README = b"""Solver runs and formula features, measured by satfolio. description.txt gives the solvers' versions.

A run that timed out has its own time limit as its runtime, which may be below the scenario's cutoff.
A run that was never made is not_applicable, and has the cutoff as its runtime.
Feature values are missing where their step did not finish, and answers where no run solved the formula.
satfolio_details.arff is not part of ASlib. It has each formula's digest and size, the solvers' load times, and the
transforms. A run's time includes its transforms, and a feature step's cost does not.
"""


def write_aslib(scenario: Scenario, folder: Path) -> None:
    def write(name: str, attributes: Mapping[str, str], rows: Iterable[Sequence[Cell | float]]) -> None:
        relation = f"{name.upper()}_{scenario.name}"
        replace_file(folder / f"{name}.arff", format_arff(relation, {"instance_id": "STRING", **attributes}, rows))

    def write_by_instance(name: str, columns: Iterable[str], kind: str, table: Iterable[Iterable[Any]]) -> None:
        rows = ([instance, 1, *row] for instance, row in zip(scenario.instances, table, strict=True))
        write(name, {"repetition": "NUMERIC"} | dict.fromkeys(columns, kind), rows)

    folder.mkdir(parents=True, exist_ok=True)
    steps = [step.name for step in scenario.steps]
    step_statuses = ([StepStatus(status).name.lower() for status in row] for row in scenario.step_status)
    write_by_instance("feature_values", scenario.feature_names, "NUMERIC", scenario.values.tolist())
    write_by_instance("feature_costs", steps, "NUMERIC", scenario.step_cost.tolist())
    write_by_instance("feature_runstatus", steps, _choices(StepStatus.__members__), step_statuses)
    write_by_instance("cv", ["fold"], "NUMERIC", scenario.folds[:, None].tolist())
    answers = (answer or None for answer in scenario.answers)
    write("ground_truth", {"satunsat": "{SAT,UNSAT}"}, zip(scenario.instances, answers, strict=True))
    write(
        "algorithm_runs",
        {
            "repetition": "NUMERIC",
            "algorithm": "STRING",
            "runtime": "NUMERIC",
            "runstatus": _choices(RunStatus.__members__),
        },
        (
            (instance, 1, solver, seconds if status else scenario.cutoff, RunStatus(status).name.lower())
            for instance, times, statuses in zip(scenario.instances, scenario.runtime, scenario.run_status, strict=True)
            for solver, seconds, status in zip(scenario.solver_names, times, statuses, strict=True)
        ),
    )
    write(DETAILS, *_details(scenario))
    replace_file(folder / "description.txt", yaml.safe_dump(_description(scenario), sort_keys=False).encode())
    if not (folder / "readme.txt").exists():  # Users may add to it.
        replace_file(folder / "readme.txt", _README)


def _details(scenario: Scenario) -> tuple[dict[str, str], Iterable[Sequence[Cell | float]]]:
    attributes = {"digest": "STRING", "words": "NUMERIC"}
    attributes |= {f"load time of {name}": "NUMERIC" for name in scenario.solver_names}
    attributes |= {f"cost of {form}": "NUMERIC" for form in scenario.forms}
    attributes |= {f"status of {form}": _choices(StepStatus.__members__) for form in scenario.forms}
    return attributes, (
        [
            *(instance, scenario.digests[row] or None, int(scenario.words[row])),
            *scenario.load_time[row].tolist(),
            *scenario.transform_cost[row].tolist(),
            *(StepStatus(status).name.lower() for status in scenario.transform_status[row]),
        ]
        for row, instance in enumerate(scenario.instances)
    )


def _choices(names: Iterable[str]) -> str:
    return "{" + ",".join(names).lower() + "}"


def _description(scenario: Scenario) -> dict[str, Any]:
    return {
        "scenario_id": scenario.name,
        "performance_measures": ["runtime"],
        "performance_type": ["runtime"],
        "maximize": [False],
        "algorithm_cutoff_time": scenario.cutoff,
        "algorithm_cutoff_memory": _UNKNOWN,
        "features_cutoff_time": scenario.cutoff,
        "features_cutoff_memory": _UNKNOWN,
        "algorithms_deterministic": list(scenario.solver_names),
        "algorithms_stochastic": [],
        "features_deterministic": scenario.feature_names,
        "features_stochastic": [],
        "number_of_feature_steps": len(scenario.steps),
        "default_steps": [step.name for step in scenario.steps],
        "feature_steps": {
            step.name: {"provides": list(step.features), "requires": list(step.requires)} for step in scenario.steps
        },
        "metainfo_algorithms": {
            s.name: {"configuration": s.definition, "deterministic": True, "version": s.version, "complete": s.complete}
            for s in scenario.solvers
        },
        "satfolio": {
            "format": FORMAT_VERSION,
            "resumes": scenario.resumes,
            "forms": list(scenario.forms),
            "step_forms": {step.name: step.form for step in scenario.steps if step.form},
        },
    }
