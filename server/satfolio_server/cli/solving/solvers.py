"""`satfolio solvers`."""

from argparse import Namespace

from satfolio_server.cli.terminal import print_table, to_json
from satfolio_server.configuration.settings import Settings


def run(arguments: Namespace, settings: Settings) -> int:
    solvers = settings.solvers.values()
    if arguments.json:
        print(
            to_json(
                [
                    {"name": s.name, "version": s.version(), "complete": s.complete, "summary": s.summary}
                    for s in solvers
                ]
            )
        )
    else:
        rows = [(s.name, s.version(), s.finds_only.upper() or "SAT, UNSAT", s.summary) for s in solvers]
        print_table([("NAME", "VERSION", "ANSWERS", "SUMMARY"), *rows])
    return 0
