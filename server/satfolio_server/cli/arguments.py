"""The command line."""

from argparse import ArgumentParser

from satfolio_server import settings
from satfolio_server.cli.options import ONE_REQUEST, add_groups, add_json, add_relaxed, checked, command
from satfolio_server.cli.training_arguments import add_training_commands
from satfolio_server.settings import DECLARATIONS


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="satfolio", description="A SAT solving service that picks a solver for each formula.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    command(commands, "serve", "run the daemon", DECLARATIONS)

    solve = command(commands, "solve", "solve a formula; exit with 10 (SAT), 20 (UNSAT) or 0 (unknown)", ONE_REQUEST)
    _add_request(solve)
    solve.add_argument("--solver", metavar="NAME", help="run only this solver")

    _add_request(
        command(commands, "explain", "show the features, the predictions and the plan, without solving", ONE_REQUEST)
    )

    features = command(
        commands, "features", "compute a formula's features", [name for name in ONE_REQUEST if name != "bundle"]
    )
    _add_formula(features)
    add_groups(features)

    add_json(command(commands, "solvers", "list the solvers", []))

    add_training_commands(commands)
    return parser


def _add_formula(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="DIMACS CNF, plain or compressed; - for standard input")
    add_relaxed(parser)
    add_json(parser)


def _add_request(parser: ArgumentParser) -> None:
    _add_formula(parser)
    parser.add_argument("--server", metavar="HOST:PORT", help="ask a daemon, instead of working here")
    parser.add_argument("--timeout", type=checked(settings.seconds), metavar="S", help="seconds for everything")
