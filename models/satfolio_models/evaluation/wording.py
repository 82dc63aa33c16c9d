"""An evaluation's summary in words, for the terminal and the report alike."""

from collections.abc import Iterable
from typing import Any

from satfolio_models.portfolio import Presolver

NAMES = {"portfolio": "Portfolio", "single_best": "Single best solver", "oracle": "Oracle"}


def result_rows(summary: dict[str, Any]) -> list[tuple[str, ...]]:
    rows = [
        (name, str(summary["solved"][key]), f"{summary['par2'][key]:.5g}", f"{summary['par10'][key]:.5g}")
        for key, name in NAMES.items()
    ]
    return [("", "Solved", "PAR-2 (s)", "PAR10 (s)"), *rows]


def verdict(summary: dict[str, Any]) -> list[str]:
    lines = [
        f"Cross-validated on {summary['instances']} formulas at {summary['cutoff']:g} s, with feature time charged."
    ]
    if summary["closed_gap"] is None:
        lines.append("One solver is within 10 ms of the oracle, so there is no gap to close.")
    elif summary["closed_gap"] < -1:
        lines.append(
            "The portfolio closes no gap: it is further behind the single best solver than that is behind the oracle."
        )
    else:
        lines.append(f"Closed gap, from the single best solver (0) to the oracle (1): {summary['closed_gap']:.3f}.")
    if summary["speed_up"]:
        lines.append(f"Speed-up over the single best solver, as a geometric mean: {summary['speed_up']:.3g}.")
    if summary["uncertain"]:
        lines.append(
            f"{summary['uncertain']} replays needed more of a run than was recorded, and count that run as failing."
        )
    if summary["single_best_capped"]:
        lines.append(
            f"{summary['single_best_capped']} runs of the single best solver were capped, and count as failing."
        )
    return lines


def describe_presolvers(presolvers: Iterable[Presolver]) -> str:
    def describe(presolver: Presolver) -> str:
        parts = {f"{presolver.seconds:.3g} s": presolver.seconds, f"{presolver.loads:g} load times": presolver.loads}
        return f"{presolver.name} for {' and '.join(text for text, amount in parts.items() if amount)}"

    return ", ".join(map(describe, presolvers)) or "none"
