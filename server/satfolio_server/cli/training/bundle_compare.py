"""`satfolio bundle compare`."""

from argparse import Namespace
from typing import Any

from satfolio_models.bundle import read_bundle
from satfolio_models.evaluation.comparison import Verdict, compare
from satfolio_server.cli.options import refuse_flags
from satfolio_server.cli.terminal import print_table, to_json
from satfolio_server.cli.training.arguments import MEASURING_SETTINGS
from satfolio_server.cli.training.bundle_show import bundle_path
from satfolio_server.cli.training.collecting import progress_bar, run_showing, say
from satfolio_server.configuration.settings import Settings
from satfolio_server.training.collection.journal import FILE_NAME
from satfolio_server.training.collection.tabulation import load_scenarios
from satfolio_server.training.comparing import MissingRuns, entrant

_EXIT_CODES = {
    Verdict.B_IS_FASTER: 0,
    Verdict.A_IS_FASTER: 3,
    Verdict.NO_CLEAR_DIFFERENCE: 4,
    Verdict.RUNS_ARE_MISSING: 5,
}


def run(arguments: Namespace, settings: Settings) -> int:
    first, second = (entrant(name, read_bundle(bundle_path(name)), settings) for name in (arguments.a, arguments.b))
    scenario, warnings = load_scenarios([arguments.scenario], arguments.cutoff)
    missing = MissingRuns([first, second], scenario, settings, say)
    if (arguments.scenario / FILE_NAME).exists():
        with progress_bar(bar_format="{elapsed}, {n} missing runs made", delay=1, leave=False) as bar:
            work = missing.make(arguments.scenario, arguments.formulas)
            run_showing(work, lambda: bar.update(missing.tally.runs - bar.n))
        scenario, warnings = load_scenarios([arguments.scenario], None)
    else:
        reason = f"has no effect, since runs can be added only to a scenario with a {FILE_NAME}"
        refuse_flags(arguments, ["formulas", "config", *MEASURING_SETTINGS], reason)
    result = compare(first, second, scenario)
    result["new_runs"] = missing.tally.runs
    result["warnings"] += warnings
    if arguments.json:
        print(to_json(result))
    else:
        _print_result(result)
    return _EXIT_CODES[result["verdict"]]


def _print_result(result: dict[str, Any]) -> None:
    rows = [("", "Solved", "PAR-2 (s)", "Replays that lack runs")]
    for key in "ab":
        side = result[key]
        par2 = " to ".join(dict.fromkeys(f"{bound:.4g}" for bound in side["par2_bounds"]))
        rows.append((f"{key.upper()}: {side['name']}", str(side["solved"]), par2, str(side["uncertain"])))
    print_table(rows)
    print(f"Replayed on {result['instances']} formulas at {result['cutoff']:g} s, after {result['new_runs']} new runs.")
    print(_verdict(result), *(f"Warning: {warning}" for warning in result["warnings"]), sep="\n")


def _verdict(result: dict[str, Any]) -> str:
    if not result["interval"]:
        return "There are too few formulas for a confidence interval, so neither is shown to be faster."
    if result["faster"]:
        finding = f"{result[result['faster']]['name']} is faster"
    elif result["verdict"] is Verdict.RUNS_ARE_MISSING:
        finding = (
            "There is no verdict, since the missing runs could decide it. They are made if --formulas finds the files"
        )
    else:
        finding = "Neither is shown to be faster"
    low, high = result["interval"]
    interval = f"{result['confidence']:.0%} confidence interval {low:+.3g} to {high:+.3g} s"
    return f"PAR-2 of B less that of A: {interval}. {finding}."
