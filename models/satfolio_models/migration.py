"""What bundles and journals of format 1 left unsaid, because it was fixed in the code that wrote them."""

from dataclasses import replace
from typing import Any

from satfolio_models.basics import SolverFacts

_DEFINITIONS = {
    "kissat-sat": "kissat(restartint=50, target=2)",
    "kissat-unsat": "kissat(stable=0)",
    "kissat-light": "kissat(preprocess=0, simplify=0)",
    "cadical-factor": "cadical(factor=1)",
    "symmetry": "symmetry > kissat",
    "descent": "probsat(least_progress=0.3)",
}
_VERSIONS = {("symmetry", "1"): "1, 4.0.4", ("descent", "1"): "2"}
_CONSTANTS = {
    **{
        "presolver_share": 0.1,
        "feature_share": 0.25,
        "feature_loads": 0,
        "rival_share": 1 / 16,
        "backup_share": 0.3,
        "backup_grace": 1,
    },
    **{"nearest": 8, "forest_share": 0.6, "uniform_share": 0.1, "half_novelty": 3},
    **{"siblings": 0, "sibling_ratio": 1, "sibling_share": 0},
    **{"sharpness": 2.5, "incomplete_share": 0.8, "shortest_plan": 0.005, "smallest_gain": 0.015},
    **{"most_candidates": 8, "most_neighbours": 200, "most_moves": 5},
    **{"trial_share": 0.02, "switch_share": 3e-4, "slice_ratio": 3, "slice_lengths": 9},
}
_LOAD_RATE = 30e-9
RENAMED_ARRAYS = {"selector/stand_ins": "selector/tail_weights"}


def member_of_format_1(facts: SolverFacts) -> SolverFacts:
    """Every other name stood for a solver with its default parameters."""
    return replace(
        facts,
        version=_VERSIONS.get((facts.name, facts.version), facts.version),
        complete=facts.complete or facts.name == "symmetry",
        definition=_DEFINITIONS.get(facts.name, facts.name),
    )


def manifest_of_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    return manifest | {
        "solvers": [vars(member_of_format_1(SolverFacts(**solver))) for solver in manifest["solvers"]],
        "presolvers": [{"name": p["solver"], "seconds": p["seconds"]} for p in manifest["presolvers"]],
        "steps": [step | {"form": ""} for step in manifest["steps"]],
        "late_steps": {"count": 0, "seconds": 0, "seconds_a_word": 0},
        "load_rates": [_LOAD_RATE] * len(manifest["solvers"]),
        "known_work": [],
        "constants": _CONSTANTS,
        "plans": [],
    }
