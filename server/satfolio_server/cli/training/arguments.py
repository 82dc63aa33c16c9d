"""The command lines of generating, collecting, training and evaluating."""

import math
import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_server.cli.options import ONE_REQUEST, add_groups, add_json, add_relaxed, checked, command
from satfolio_server.configuration import settings
from satfolio_server.training.generators import FAMILIES

_A_SCENARIO = "folders from `collect`, an ASlib folder, or one with features.csv and runtimes.csv"
_SECONDS_BY_UNIT = {"d": 86400, "h": 3600, "m(?:in)?": 60, "s?": 1}


def add_training_commands(commands: Any) -> None:
    collect_settings = [name for name in [*ONE_REQUEST, "workers"] if name != "bundle"]
    _add_collect(
        command(
            commands, "training.collect", "measure solvers and features; only what is missing is run", collect_settings
        )
    )

    generate = command(commands, "training.generate", "write random formulas of one family")
    generate.add_argument("family", choices=FAMILIES, metavar="FAMILY", help=", ".join(FAMILIES))
    generate.add_argument(
        "--count", type=checked(settings.positive_integer), required=True, metavar="N", help="write N formulas"
    )
    generate.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    sizes = "; ".join(f"{name}: {family.size_means}, {family.size}" for name, family in FAMILIES.items())
    generate.add_argument("--size", type=checked(settings.positive_integer), metavar="N", help=sizes)
    generate.add_argument("--seed", type=int, default=0, help="another seed gives other formulas")

    _add_train(command(commands, "training.train", "turn formulas, or a scenario, into a bundle", collect_settings))

    evaluate = command(
        commands, "training.evaluate", "cross-validate a method against the single best solver and the oracle"
    )
    evaluate.add_argument("scenarios", nargs="+", type=Path, metavar="SCENARIO", help=_A_SCENARIO)
    _add_training(evaluate, cutoff_help="of the runs in runtimes.csv")
    evaluate.add_argument("--decisions", type=Path, metavar="FILE.json", help="write each instance's plan")
    add_json(evaluate)


def add_bundle_file_commands(commands: Any) -> None:
    a_bundle = "a bundle file, or `shipped`"
    show = command(commands, "training.bundle_show", "describe a bundle")
    show.add_argument("file", metavar="FILE", help=a_bundle)
    add_json(show)

    compare = command(
        commands, "training.bundle_compare", "replay two bundles on recorded runs, and give the difference in PAR-2"
    )
    compare.add_argument("a", metavar="A", help=a_bundle)
    compare.add_argument("b", metavar="B", help=a_bundle)
    compare.add_argument("scenario", type=Path, metavar="SCENARIO", help="runs on formulas that neither was trained on")
    compare.add_argument("--cutoff", type=checked(settings.seconds), metavar="S", help="of the runs in runtimes.csv")
    add_json(compare)


def _add_solvers(parser: ArgumentParser) -> None:
    def names(text: str) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in text.split(",")))

    parser.add_argument("--solvers", type=names, metavar="A,B", help="only these solvers (default: all)")


def _add_collect(parser: ArgumentParser) -> None:
    seconds = checked(settings.seconds)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="formulas, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="SCENARIO", help="the folder to make or add to")
    parser.add_argument("--cutoff", type=seconds, metavar="S", help="seconds a run (default: as before, or 10)")
    _add_solvers(parser)
    parser.add_argument("--adaptive", action="store_true", help="stop runs at twice the best time so far")
    parser.add_argument(
        "--patience", type=seconds, metavar="S", help="be adaptive, and stop at S seconds where no solver has succeeded"
    )
    _add_measuring(parser)


def _add_measuring(parser: Any) -> None:
    add_groups(parser)
    add_relaxed(parser)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="make the runs on this Dask scheduler's workers")


def _add_train(parser: ArgumentParser) -> None:
    paths_help = f"with --budget, formulas or folders of them; else a scenario: {_A_SCENARIO}"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=paths_help)
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="the file to write")
    _add_training(parser, cutoff_help="the longest run on a formula (default: as before, or 10), or in runtimes.csv")
    formulas = parser.add_argument_group("training on formulas")
    formulas.add_argument("--budget", type=checked(duration), metavar="TIME", help="for all of it: 90s, 30m, 1h30m")
    formulas.add_argument("--runs", type=Path, metavar="SCENARIO", help="where runs are kept (default: BUNDLE.runs)")
    formulas.add_argument("--no-shipped-runs", action="store_true", help="train on your formulas alone, however few")
    _add_measuring(formulas)


def duration(text: str) -> float:
    """In seconds, which is also what a bare number means."""
    match = re.fullmatch("".join(rf"(?:(\d*\.?\d+) *{unit} *)?" for unit in _SECONDS_BY_UNIT), text.strip().lower())
    parts = zip(match.groups("0"), _SECONDS_BY_UNIT.values(), strict=True) if match else ()
    if not 0 < (seconds := sum(float(number) * factor for number, factor in parts)) < math.inf:
        raise ValueError("expected a time above 0, such as 90s, 30m or 1h30m")
    return seconds


def _add_training(parser: ArgumentParser, cutoff_help: str) -> None:
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help=f"default: {DEFAULT_METHOD}")
    _add_solvers(parser)
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page of cross-validated results")
    parser.add_argument("--cutoff", type=checked(settings.seconds), metavar="S", help=cutoff_help)
    parser.add_argument("--labels", type=Path, metavar="FILE.csv", help="two columns: an instance and its label")
    parser.add_argument(
        "--classes",
        choices=("both", "answers", "labels", "none"),
        default="both",
        help="what satzilla's models are conditioned on (default: both, as far as they are known)",
    )
    parser.add_argument("--seed", type=checked(settings.whole_number), default=0, help="seed the random choices")
