"""Draws the results of `load.py`."""

from pathlib import Path

from matplotlib.figure import Figure

_TITLES = {"equal": "Requests of 3 s each, timeout 12 s", "mix": "Application formulas, timeout 5 s"}
_LINES = {
    "answered": ("satfolio", {"color": "C0", "marker": "o", "linewidth": 2.5}),
    "simulated": ("Its scheduler, simulated", {"color": "C0", "linestyle": "--"}),
    "first_come": ("First come, first served", {"color": "C1", "marker": "."}),
    "equal_sharing": ("Equal sharing", {"color": "C2", "marker": "."}),
    "best_bounded_queue": ("First come, best bound in hindsight", {"color": "gray", "linestyle": ":"}),
}


def plot(rows: list[dict], path: Path) -> None:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for axes, (workload, title) in zip(figure.subplots(1, 2), _TITLES.items(), strict=True):
        latest = {row["load"]: row for row in rows if row["workload"] == workload}
        loads = sorted(latest)
        for key, (label, style) in _LINES.items():
            axes.plot(loads, [latest[load][key] for load in loads], label=label, **style)
        axes.set(title=title, xscale="log", xlabel="Offered load, times capacity", ylabel="Answers in time", ylim=0)
        axes.set_xticks(loads, [f"{load:g}" for load in loads])
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None})
