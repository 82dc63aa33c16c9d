"""The command line. It imports nothing heavy, so that `--help` is quick."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from satfolio_models.methods import DEFAULT_METHOD, METHODS
from satfolio_server import settings
from satfolio_server.generators import FAMILIES
from satfolio_server.settings import DECLARATIONS, flag_name, variable_name

_ONE_REQUEST = [name for name, setting in DECLARATIONS.items() if not setting.daemon_only and name != "workers"]


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="satfolio", description="A SAT solving service that picks a solver for each formula.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, used_settings: Iterable[str] | None = None) -> ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if used_settings is not None:
            _add_settings(subparser, used_settings)
        return subparser

    command("serve", "run the daemon", DECLARATIONS)

    solve = command("solve", "solve a formula; exit with 10 (SAT), 20 (UNSAT) or 0 (unknown)", _ONE_REQUEST)
    _add_request(solve)
    solve.add_argument("--solver", metavar="NAME", help="run only this solver")

    _add_request(command("explain", "show the features, the predictions and the plan, without solving", _ONE_REQUEST))

    features = command("features", "compute a formula's features", [name for name in _ONE_REQUEST if name != "bundle"])
    _add_formula(features)
    _add_groups(features)

    _add_json(command("solvers", "list the solvers", []))

    collect_settings = [name for name in [*_ONE_REQUEST, "workers"] if name != "bundle"]
    _add_collect(command("collect", "measure solvers and features; only what is missing is run", collect_settings))

    generate = command("generate", "write random formulas of one family")
    generate.add_argument("family", choices=FAMILIES, metavar="FAMILY", help=", ".join(FAMILIES))
    generate.add_argument("--count", type=_checked(settings.positive_integer), required=True, metavar="N")
    generate.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    sizes = "; ".join(f"{name}: {family.size_means}, {family.size}" for name, family in FAMILIES.items())
    generate.add_argument("--size", type=_checked(settings.positive_integer), metavar="N", help=sizes)
    generate.add_argument("--seed", type=int, default=0, help="another seed gives other formulas")

    train = command("train", "turn a scenario into a bundle")
    _add_training(train)
    train.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="the file to write")

    evaluate = command("evaluate", "cross-validate a method against the single best solver and the oracle")
    _add_training(evaluate)
    evaluate.add_argument("--decisions", type=Path, metavar="FILE.json", help="write each instance's plan")
    _add_json(evaluate)
    return parser


def _checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """argparse shows the message of an ArgumentTypeError only."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from None

    return convert


def _add_settings(parser: ArgumentParser, names: Iterable[str]) -> None:
    group = parser.add_argument_group("settings", "Each is also a variable, and a key of the configuration file.")
    group.add_argument("--config", metavar="FILE", help=f"A TOML configuration file [{variable_name('config')}]")
    for name in names:
        setting = DECLARATIONS[name]
        text = f"{setting.help}. Default: {setting.default.strip('()')} [{variable_name(name)}]"
        group.add_argument(flag_name(name), metavar=setting.placeholder, help=text)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_relaxed(parser: ArgumentParser) -> None:
    parser.add_argument("--relaxed", action="store_true", help="read a file that seems to be cut short")


def _add_solvers(parser: ArgumentParser) -> None:
    def names(text: str) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in text.split(",")))

    parser.add_argument("--solvers", type=names, metavar="A,B", help="only these solvers (default: all)")


def _add_groups(parser: ArgumentParser) -> None:
    parser.add_argument("--groups", default="all", metavar="A,B", help="feature groups (default: all)")


def _add_formula(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="DIMACS CNF, plain or compressed; - for standard input")
    _add_relaxed(parser)
    _add_json(parser)


def _add_request(parser: ArgumentParser) -> None:
    _add_formula(parser)
    parser.add_argument("--server", metavar="HOST:PORT", help="ask a daemon, instead of working here")
    parser.add_argument("--timeout", type=_checked(settings.seconds), metavar="S", help="seconds for everything")


def _add_collect(parser: ArgumentParser) -> None:
    seconds = _checked(settings.seconds)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="formulas, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="SCENARIO", help="the folder to make or add to")
    parser.add_argument("--cutoff", type=seconds, metavar="S", help="seconds a run (default: as before, or 10)")
    _add_solvers(parser)
    _add_groups(parser)
    parser.add_argument("--adaptive", action="store_true", help="stop runs at twice the best time so far")
    parser.add_argument(
        "--patience", type=seconds, metavar="S", help="be adaptive, and stop at S seconds where no solver has succeeded"
    )
    _add_relaxed(parser)


def _add_training(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenario", type=Path, metavar="SCENARIO", help="an ASlib folder, or one with features.csv and runtimes.csv"
    )
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD, help=f"default: {DEFAULT_METHOD}")
    _add_solvers(parser)
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a page of cross-validated results")
    parser.add_argument("--cutoff", type=_checked(settings.seconds), metavar="S", help="of the runs in runtimes.csv")
    parser.add_argument("--labels", type=Path, metavar="FILE.csv", help="two columns: an instance and its label")
    parser.add_argument(
        "--classes",
        choices=("both", "answers", "labels", "none"),
        default="both",
        help="what satzilla's models are conditioned on (default: both, as far as they are known)",
    )
    parser.add_argument("--seed", type=_checked(settings.whole_number), default=0)
