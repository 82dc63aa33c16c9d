"""The command lines of generating, collecting, training and evaluating."""

import math
import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_server.cli.options import ONE_REQUEST, add_json, add_relaxed, checked, command
from satfolio_server.configuration import settings
from satfolio_server.training.generators import FAMILIES

_A_SCENARIO = "folders from `collect`, an ASlib folder, or one with features.csv and runtimes.csv"
_CSV_CUTOFF = "count a run in runtimes.csv as unsolved from S seconds"
MEASURING_SETTINGS = [name for name in [*ONE_REQUEST, "workers"] if name != "bundle"]
_SECONDS_BY_UNIT = {"d": 86400, "h": 3600, "m(?:in)?": 60, "s?": 1}


def add_training_commands(commands: Any) -> None:
    summary = "measure solvers and features; only what is missing is run"
    _add_collect(command(commands, "training.collect", summary, MEASURING_SETTINGS))

    generate = command(commands, "training.generate", "write random formulas of one family")
    generate.add_argument(
        "family", choices=FAMILIES, metavar="FAMILY", help=f"the kind of formula: {', '.join(FAMILIES)}"
    )
    generate.add_argument(
        "--count", type=checked(settings.positive_integer), required=True, metavar="N", help="write N formulas"
    )
    generate.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    sizes = "; ".join(f"{name}: {family.size_means}, {family.size}" for name, family in FAMILIES.items())
    generate.add_argument(
        "--size",
        type=checked(settings.positive_integer),
        metavar="N",
        help=f"make formulas of this size. Its meaning and default: {sizes}",
    )
    generate.add_argument("--seed", type=int, default=0, help="another seed gives other formulas")

    _add_train(command(commands, "training.train", "turn formulas, or a scenario, into a bundle", MEASURING_SETTINGS))

    evaluate = command(
        commands, "training.evaluate", "cross-validate a method against the single best solver and the oracle"
    )
    evaluate.add_argument("scenarios", nargs="+", type=Path, metavar="SCENARIO", help=_A_SCENARIO)
    _add_training(evaluate, cutoff_help=_CSV_CUTOFF, solvers_default="all")
    evaluate.add_argument("--decisions", type=Path, metavar="FILE.json", help="write each instance's plan to this file")
    add_json(evaluate)


def add_bundle_file_commands(commands: Any) -> None:
    a_bundle = "a bundle file, or `shipped`"
    show = command(commands, "training.bundle_show", "describe a bundle")
    show.add_argument("file", metavar="FILE", help=a_bundle)
    add_json(show)

    summary = (
        "replay two bundles on recorded runs; exit with 0 if B is faster, 3 if A is, "
        "4 if neither clearly is, and 5 if missing runs prevent a verdict"
    )
    compare = command(commands, "training.bundle_compare", summary, MEASURING_SETTINGS)
    compare.add_argument("a", metavar="A", help=f"the bundle to beat: {a_bundle}")
    compare.add_argument("b", metavar="B", help=f"the candidate: {a_bundle}")
    compare.add_argument("scenario", type=Path, metavar="SCENARIO", help="runs on formulas that neither was trained on")
    compare.add_argument("--cutoff", type=checked(settings.seconds), metavar="S", help=_CSV_CUTOFF)
    compare.add_argument(
        "--formulas",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="make missing runs on the formulas in these files or folders (default: where `collect` read them)",
    )
    add_json(compare)


def _names(text: str) -> list[str]:
    """`all` gives an empty list, which narrows nothing."""
    return [] if text == "all" else list(dict.fromkeys(name.strip() for name in text.split(",")))


def _add_selection(parser: ArgumentParser, solvers_default: str) -> None:
    parser.add_argument(
        "--solvers", type=_names, metavar="A,B", help=f"use only these solvers, or `all` (default: {solvers_default})"
    )
    parser.add_argument("--groups", type=_names, metavar="A,B", help="use only these feature groups (default: all)")


def _add_collect(parser: ArgumentParser) -> None:
    seconds = checked(settings.seconds)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="formulas, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="SCENARIO", help="the folder to make or add to")
    parser.add_argument(
        "--cutoff",
        type=seconds,
        metavar="S",
        help="stop each run after S seconds (default: the scenario's cutoff, or 10)",
    )
    _add_selection(parser, "all")
    parser.add_argument("--adaptive", action="store_true", help="stop runs at twice the best time so far")
    parser.add_argument(
        "--patience", type=seconds, metavar="S", help="be adaptive, and stop at S seconds where no solver has succeeded"
    )
    _add_measuring(parser)


def _add_measuring(parser: Any) -> None:
    add_relaxed(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="make the runs on this Dask scheduler's workers")


def _add_train(parser: ArgumentParser) -> None:
    paths_help = f"with --budget, formulas or folders of them; else {_A_SCENARIO}"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=paths_help)
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="the file to write")
    _add_training(
        parser,
        cutoff_help="with --budget, stop each run after S seconds (default: that of the kept runs, or 10); "
        f"else {_CSV_CUTOFF}",
        solvers_default="the scenario's; with --budget, the shipped bundle's and the configured ones",
    )
    formulas = parser.add_argument_group("training on formulas")
    formulas.add_argument(
        "--budget",
        type=checked(duration),
        metavar="TIME",
        help="measure and train within this time, such as 90s, 30m or 1h30m",
    )
    formulas.add_argument(
        "--runs", type=Path, metavar="SCENARIO", help="keep the runs in this folder (default: BUNDLE.runs)"
    )
    formulas.add_argument("--no-shipped-runs", action="store_true", help="train on your formulas alone, however few")
    _add_measuring(formulas)
    parser.set_defaults(relaxed=None, no_shipped_runs=None)  # So that they can be refused where they have no effect.


def duration(text: str) -> float:
    """In seconds, which is also what a bare number means."""
    match = re.fullmatch("".join(rf"(?:(\d*\.?\d+) *{unit} *)?" for unit in _SECONDS_BY_UNIT), text.strip().lower())
    parts = zip(match.groups("0"), _SECONDS_BY_UNIT.values(), strict=True) if match else ()
    if not 0 < (seconds := sum(float(number) * factor for number, factor in parts)) < math.inf:
        raise ValueError("expected a time above 0, such as 90s, 30m or 1h30m")
    return seconds


def _add_training(parser: ArgumentParser, cutoff_help: str, solvers_default: str) -> None:
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=DEFAULT_METHOD,
        help="schedule solvers by their runs on similar formulas (neighbours), or pick the one with the lowest "
        f"predicted runtime (satzilla). Default: {DEFAULT_METHOD}",
    )
    _add_selection(parser, solvers_default)
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page of cross-validated results")
    parser.add_argument("--cutoff", type=checked(settings.seconds), metavar="S", help=cutoff_help)
    parser.add_argument(
        "--instance-groups",
        type=Path,
        metavar="FILE.csv",
        help="cross-validate with each group of instances in one fold; the columns are an instance and its group",
    )
    parser.add_argument(
        "--labels",
        type=Path,
        metavar="FILE.csv",
        help="with satzilla, fit runtime models for each label; the columns are an instance and its label",
    )
    parser.add_argument(
        "--classes",
        choices=("both", "answers", "labels", "none"),
        help="with satzilla, fit runtime models for each answer, each label, both or neither (default: both, if known)",
    )
    parser.add_argument("--seed", type=checked(settings.whole_number), default=0, help="seed the random choices")
