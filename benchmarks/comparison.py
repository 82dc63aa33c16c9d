"""Tables and plots from the rows that `versus_kissat` records."""

import numpy as np

from satfolio_models.evaluation import plots

SIDES = ("kissat", "satfolio")
HIGHEST_RATIO = 10
SLOW_SECONDS = 3


def par2(run: dict, cutoff: float) -> float:
    return run["seconds"] if run["status"] != "UNKNOWN" and run["seconds"] <= cutoff else 2 * cutoff


def times_by_kind(rows: list[dict], cutoff: float) -> dict[str, np.ndarray]:
    """By side and formula; infinite where unsolved within the cutoff."""
    times = np.array([[np.inf if r[s]["status"] == "UNKNOWN" else r[s]["seconds"] for r in rows] for s in SIDES])
    times, kinds = np.where(times <= cutoff, times, np.inf), np.array([row["kind"] for row in rows])
    return {"all": times} | {kind: times[:, kinds == kind] for kind in sorted(set(kinds) - {""})}


def speedups(times: np.ndarray, cutoff: float) -> np.ndarray:
    """Kissat's time over ours, cut at 10. A timeout counts as the cutoff for Kissat, and as twice that for us."""
    ratios = np.minimum(times[0], cutoff) / np.minimum(times[1], 2 * cutoff)
    return np.where(np.isinf(times).all(0), 1, np.minimum(ratios, HIGHEST_RATIO))


def geometric_mean(values) -> float:
    return float(np.exp(np.log(values).mean())) if len(values) else np.nan


def print_speedups(rows: list[dict], cutoff: float) -> None:
    kinds = times_by_kind(rows, cutoff)
    everything = kinds.pop("all")
    means = {kind: geometric_mean(speedups(times, cutoff)) for kind, times in kinds.items()}
    print("| Formulas | Count | Speed-up | Faster on |\n|---|---|---|---|")
    for kind, times in (kinds | {f"Kissat over {SLOW_SECONDS} s": everything[:, everything[0] > SLOW_SECONDS]}).items():
        ratios = speedups(times, cutoff)
        print(f"| {kind} | {len(ratios)} | {geometric_mean(ratios):.2f}x | {np.count_nonzero(ratios > 1)} |")
    print(f"\nGeometric mean over kinds: {geometric_mean(list(means.values())):.2f}x\n")


def speedup_plot(rows: list[dict], cutoff: float) -> str:
    kinds = {kind: speedups(times, cutoff) for kind, times in times_by_kind(rows, cutoff).items() if kind != "all"}
    kinds = dict(sorted(kinds.items(), key=lambda item: geometric_mean(item[1])))

    def draw(figure) -> None:
        axes = figure.subplots()
        axes.axvline(1, color="0.6", linewidth=1)
        for row, ratios in enumerate(kinds.values()):
            spread = row + np.linspace(-0.22, 0.22, len(ratios))
            axes.scatter(ratios, spread, s=12, color="C0", alpha=0.5, label="a formula" * (not row))
            axes.scatter(geometric_mean(ratios), row, s=160, color="C1", marker="|", label="geometric mean" * (not row))
        ticks = [0.25, 0.5, 1, 2, 4, HIGHEST_RATIO]
        axes.set(xscale="log", xlabel=f"Speed-up over Kissat 4.0.4, cut at {HIGHEST_RATIO}")
        axes.set_xticks(ticks, [f"{tick:g}x" for tick in ticks])
        axes.set_yticks(range(len(kinds)), [f"{kind}  {geometric_mean(r):.1f}x" for kind, r in kinds.items()])
        axes.minorticks_off()
        figure.legend(loc="outside upper right", ncols=2)

    return plots.svg(draw, width=7.2, height=4.0)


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
