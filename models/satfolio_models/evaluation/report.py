"""An evaluation as one self-contained HTML page."""

from collections import Counter
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from satfolio_models.evaluation import plots
from satfolio_models.evaluation.cross_validation import Evaluation
from satfolio_models.evaluation.wording import NAMES, result_rows, verdict
from satfolio_models.hardness.fitting import LogRuntimes

_MOST_BARS = 14
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(28rem, 100%), 1fr)); gap: 0 3rem }
svg { width: 100%; height: auto } h2 { margin-bottom: 0 } section p { margin-top: 0; color: #555 }
table { border-collapse: collapse } td, th { padding: .2rem .9rem; text-align: right; border-bottom: 1px solid #ddd }
td:first-child { text-align: left } .warning { background: #fff3cd; padding: .6rem 1rem }
"""


def html_report(evaluation: Evaluation) -> str:
    summary = evaluation.summary()
    title = escape(f"{summary['scenario']}: {summary['method']}")
    header, *rows = ([escape(cell) for cell in row] for row in result_rows(summary))
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{_STYLE}</style>',
            f"<h1>{title}</h1><p>{escape(' '.join(verdict(summary)))}</p>",
            *(f'<p class="warning">{escape(warning)}</p>' for warning in summary["warnings"]),
            "<table><tr><th>" + "<th>".join(header),
            *("<tr><td>" + "<td>".join(row) for row in rows),
            "</table><main>",
            *(_section(*parts) for parts in _sections(evaluation)),
            "</main></html>",
        ]
    )


def _section(title: str, text: str, draw: Callable[[Axes], Any] | None) -> str:
    picture = plots.svg(lambda figure: draw(figure.add_subplot())) if draw else ""
    return (
        f"<section><h2>{title}</h2><p>{text if draw else 'The scenario has no data for this.'}</p>{picture}</section>"
    )


def _sections(evaluation: Evaluation) -> Iterator[tuple[str, str, Callable[[Axes], Any] | None]]:
    scenario, runs = evaluation.scenario, LogRuntimes.of(evaluation.scenario)
    times = {NAMES[name]: seconds for name, seconds in evaluation.times.items()}
    yield "Cactus plot", "Further right is better.", lambda axes: plots.cactus(axes, times, scenario.cutoff)

    picks = dict(evaluation.picks.most_common(_MOST_BARS))
    yield (
        "Who was picked",
        "The solver that each formula's plan gives the most time, up to the answer.",
        (lambda axes: plots.bars(axes, picks, "Formulas")) if picks else None,
    )

    known = np.isfinite(evaluation.predicted) & runs.known
    predicted = np.log10(evaluation.predicted.clip(10 ** runs.observed.min(), 10**runs.ceiling))
    points = 10 ** predicted[known], 10 ** runs.observed[known], runs.censored[known]
    yield (
        "Predicted against true runtime",
        "A sample of all solvers' runs.",
        (lambda axes: plots.predicted_against_true(axes, *points)) if known.any() else None,
    )

    finished = known & ~runs.censored
    rows = finished.any(1) & np.isfinite(evaluation.satisfiable)
    errors = np.sqrt(np.square(predicted - runs.observed)[rows].mean(1, where=finished[rows]))
    yield (
        "Classifier confidence against error",
        "The error of a formula's runtime predictions, over its finished runs.",
        (lambda axes: plots.confidence_against_error(axes, evaluation.satisfiable[rows], errors))
        if rows.any()
        else None,
    )

    importances = dict(Counter(evaluation.importances).most_common(_MOST_BARS))
    yield (
        "The features that matter",
        "Averaged over the folds. Features that move together share their weight.",
        (lambda axes: plots.bars(axes, importances, "Share of all importance")) if importances else None,
    )
