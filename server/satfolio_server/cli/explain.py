"""`satfolio explain`."""

from argparse import Namespace
from typing import TYPE_CHECKING

from satfolio_server.cli.terminal import print_table, to_json, warn
from satfolio_server.settings import Settings

if TYPE_CHECKING:
    from satfolio_client import Explanation


def run(arguments: Namespace, settings: Settings) -> int:
    if arguments.server:
        from satfolio_server.cli.remote import ask_daemon

        timeout, relaxed = arguments.timeout, arguments.relaxed
        explanation = ask_daemon(arguments, lambda client, file: client.explain(file, timeout, relaxed=relaxed))
    else:
        from satfolio_server.cli.local import ask_locally

        explanation = ask_locally(arguments, settings, lambda engine, request: engine.explain(request))
    warn(explanation.warnings)
    if arguments.json:
        print(to_json(explanation))
    else:
        _print(explanation)
    return 0


def _print(explanation: "Explanation") -> None:
    print(f"Bundle {explanation.bundle[:12]}\n\nFeatures")
    print_table([(name, f"{value:.6g}") for name, value in explanation.features.items()], prefix="  ")
    print("\nPredicted times" if explanation.predictions else "\nNo predictions: the features were not ready in time")
    print_table([(p.solver, f"{p.seconds:.3g} s") for p in explanation.predictions], prefix="  ")
    print("\nPlan")
    print_table([(s.stage.name.lower(), s.name, f"{s.seconds:.3g} s") for s in explanation.plan], prefix="  ")
