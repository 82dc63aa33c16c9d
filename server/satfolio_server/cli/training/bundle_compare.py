"""`satfolio bundle compare`."""

from argparse import Namespace
from typing import Any

from satfolio_models.bundle import read_bundle
from satfolio_models.evaluation.comparison import Entrant, compare
from satfolio_server.cli.terminal import print_table, to_json
from satfolio_server.cli.training.bundle_show import bundle_path
from satfolio_server.configuration.settings import Settings
from satfolio_server.training.collection.tabulation import load_scenarios


def run(arguments: Namespace, settings: Settings) -> int:
    first, second = (Entrant(name, read_bundle(bundle_path(name))) for name in (arguments.a, arguments.b))
    scenario, warnings = load_scenarios([arguments.scenario], arguments.cutoff)
    result = compare(first, second, scenario)
    result["warnings"] += warnings
    if arguments.json:
        print(to_json(result))
        return 0
    rows = [
        (f"{key.upper()}: {side['name']}", str(side["solved"]), f"{side['par2']:.4g}", str(side["uncertain"]))
        for key, side in (("a", result["a"]), ("b", result["b"]))
    ]
    print_table([("", "Solved", "PAR-2 (s)", "Replays past a cap"), *rows])
    print(f"Replayed on {len(scenario)} formulas at {scenario.cutoff:g} s. A run past its cap counts as failing.")
    print(_verdict(result), *(f"Warning: {warning}" for warning in result["warnings"]), sep="\n")
    return 0


def _verdict(result: dict[str, Any]) -> str:
    difference = f"PAR-2 of B less that of A: {result['difference']:+.3g} s"
    if not result["interval"]:
        return f"{difference}. There are too few formulas for a confidence interval."
    low, high = result["interval"]
    finding = f"{result[result['faster']]['name']} is faster" if result["faster"] else "Neither is shown to be faster"
    return f"{difference} ({result['confidence']:.0%} confidence interval {low:+.3g} to {high:+.3g}). {finding}."
