"""The report's plots, each as SVG text."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from satfolio_models.basics import Array

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "satfolio",
    "text.parse_math": False,  # Names are users' text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_MOST_POINTS = 2500
_CONFIDENCE_BINS = 5


def svg(draw: Callable[[Figure], object], width: float = 5.6, height: float = 3.9) -> str:
    with matplotlib.rc_context(_STYLE):
        figure, text = Figure((width, height), layout="constrained"), io.StringIO()
        draw(figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "<svg" + text.getvalue().partition("<svg")[2]


def _plain_log_labels(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":
            axis.set(major_formatter=FuncFormatter(lambda value, _: f"{value:g}"), minor_formatter=NullFormatter())


def cactus(axes: Axes, times: Mapping[str, Array], cutoff: float) -> None:
    for name, seconds in times.items():
        solved = np.sort(seconds[seconds <= cutoff]).clip(cutoff * 1e-4)
        axes.plot(np.arange(1, len(solved) + 1), solved, label=f"{name} ({len(solved)})")
    axes.set(xlabel="Formulas solved", ylabel="Seconds", yscale="log", ylim=(cutoff * 1e-4, cutoff))
    axes.legend(loc="lower right")
    _plain_log_labels(axes)


def predicted_against_true(axes: Axes, predicted: Array, true: Array, stopped: Array) -> None:
    shown = np.random.default_rng(0).permutation(len(true))[:_MOST_POINTS]
    for label, rows in (("finished", shown[~stopped[shown]]), ("stopped: true time is higher", shown[stopped[shown]])):
        axes.plot(true[rows], predicted[rows], ".", markersize=3, alpha=0.4, label=label)
    axes.plot([true.min(), true.max()], [true.min(), true.max()], color="grey", linewidth=1)
    axes.set(xlabel="True seconds", ylabel="Predicted seconds", xscale="log", yscale="log")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, markerscale=3)
    _plain_log_labels(axes)


def bars(axes: Axes, values: Mapping[str, float], label: str) -> None:
    names = [name if len(name) <= 32 else name[:31] + "\N{HORIZONTAL ELLIPSIS}" for name in values]
    axes.barh(range(len(values)), list(values.values()), tick_label=names)
    axes.invert_yaxis()
    axes.set(xlabel=label)


def confidence_against_error(axes: Axes, satisfiable: Array, errors: Array) -> None:
    axes.plot(satisfiable[:_MOST_POINTS], errors[:_MOST_POINTS], ".", markersize=3, alpha=0.4, label="a formula")
    bins = np.minimum((satisfiable * _CONFIDENCE_BINS).astype(int), _CONFIDENCE_BINS - 1)
    filled = np.unique(bins)
    means = [np.sqrt(np.square(errors[bins == number]).mean()) for number in filled]
    axes.plot((filled + 0.5) / _CONFIDENCE_BINS, means, "o-", label="all in a bin")
    axes.set(xlabel="Predicted probability of SAT", ylabel="RMSE of log10 seconds", xlim=(-0.02, 1.02))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
