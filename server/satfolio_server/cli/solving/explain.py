"""`satfolio explain`."""

import asyncio
from argparse import Namespace
from typing import TYPE_CHECKING

from satfolio_server.cli.terminal import open_input, print_table, to_json, warn
from satfolio_server.configuration.settings import Settings

if TYPE_CHECKING:
    from satfolio_client import Explanation


def run(arguments: Namespace, settings: Settings) -> int:
    if arguments.server:
        from satfolio_server.cli.daemon.remote import connected, formula_named

        with connected(arguments) as client:
            explanation = client.explain(formula_named(arguments.file), arguments.timeout, relaxed=arguments.relaxed)
    else:
        explanation = asyncio.run(_explain_here(arguments, settings))
    warn(explanation.warnings)
    if arguments.json:
        print(to_json(explanation))
    else:
        _print(explanation)
    return 0


async def _explain_here(arguments: Namespace, settings: Settings) -> "Explanation":
    from satfolio_server.cli.solving.local import local_engine, request_for

    with open_input(arguments.file) as file:
        async with local_engine(settings) as (engine, warnings):
            return await engine.explain(request_for(file, arguments, warnings))


def _print(explanation: "Explanation") -> None:
    print(f"Bundle {explanation.bundle[:12]}\n\nFeatures")
    print_table([(name, f"{value:.6g}") for name, value in explanation.features.items()], prefix="  ")
    if explanation.satisfiable is not None:
        print(f"\nP(sat) {explanation.satisfiable:.2f}")
    if explanation.predictions:
        print("\nPredicted time, and the chance of an answer within the timeout")
        chances = ["" if p.chance is None else f"{p.chance:.0%}" for p in explanation.predictions]
        rows = zip(explanation.predictions, chances, strict=True)
        print_table([(p.solver, f"{p.seconds:.3g} s", chance) for p, chance in rows], prefix="  ")
    else:
        print("\nNo predictions: the features were not ready in time")
    if explanation.similar:
        print("\nThe most similar training formulas: weight, quickest solver, name")
        quickest = [f"{n.solver} in {n.seconds:.3g} s" if n.solver else "unsolved" for n in explanation.similar]
        similar = zip(explanation.similar, quickest, strict=True)
        print_table([(f"{n.weight:.0%}", solver, n.name) for n, solver in similar], prefix="  ")
    print("\nPlan")
    print_table([(s.stage.name.lower(), s.name, f"{s.seconds:.3g} s") for s in explanation.plan], prefix="  ")
