"""Tables and plots from the rows that `versus_kissat` records."""

import numpy as np

from satfolio_models.evaluation import plots

SIDES = ("kissat", "satfolio")


def par2(run: dict, cutoff: float) -> float:
    return run["seconds"] if run["status"] != "UNKNOWN" and run["seconds"] <= cutoff else 2 * cutoff


def times_by_kind(rows: list[dict], cutoff: float) -> dict[str, np.ndarray]:
    """By side and formula; infinite where unsolved within the cutoff."""
    times = np.array([[np.inf if r[s]["status"] == "UNKNOWN" else r[s]["seconds"] for r in rows] for s in SIDES])
    times, kinds = np.where(times <= cutoff, times, np.inf), np.array([row["kind"] for row in rows])
    return {"all": times} | {kind: times[:, kinds == kind] for kind in sorted(set(kinds) - {""})}


def print_report(rows: list[dict], cutoff: float) -> int:
    """Returns whether any answer was wrong."""
    print(
        "| Formulas | Count | Solved: Kissat, satfolio | PAR-2 where either solves | Ratio | PAR-2 over all | Ratio |"
    )
    print("|---|---|---|---|---|---|---|")
    for kind, times in times_by_kind(rows, cutoff).items():
        solved, par2 = np.isfinite(times), np.minimum(times, 2 * cutoff)
        cells = [kind, times.shape[1], ", ".join(map(str, solved.sum(1)))]
        for chosen in (par2[:, solved.any(0)], par2):
            peer, ours = chosen.mean(1) if chosen.size else (np.nan, np.nan)
            cells += [f"{peer:.2f} s, {ours:.2f} s", f"{peer / ours:.2f}x"]
        print("|", " | ".join(map(str, cells)), "|")
    wrong = [row["file"] for row in rows if row["wrong"]]
    print(f"\nWrong answers: {len(wrong)}", *wrong, sep="\n  ")
    return bool(wrong)


def cactus_plots(rows: list[dict], cutoff: float) -> str:
    kinds = {
        kind: times for kind, times in times_by_kind(rows, cutoff).items() if kind == "all" or times.shape[1] >= 10
    }

    def draw(figure) -> None:
        for axes, (kind, times) in zip(figure.subplots(1, len(kinds), squeeze=False)[0], kinds.items(), strict=True):
            plots.cactus(axes, dict(zip(SIDES, times, strict=True)), cutoff)
            axes.set_title(f"{kind} ({times.shape[1]})")

    return plots.svg(draw, width=3.1 * len(kinds), height=3.2)
