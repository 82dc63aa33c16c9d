"""`satfolio bundle show`."""

from argparse import Namespace
from pathlib import Path

from satfolio_models.basics import SolverFacts
from satfolio_models.bundle import read_bundle
from satfolio_models.evaluation.wording import describe_presolvers
from satfolio_server.cli.terminal import print_table, to_json
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.text.printing import printable


def bundle_path(name: str) -> Path:
    return SHIPPED_BUNDLE if name == "shipped" else Path(name)


def _describe(member: SolverFacts) -> str:
    definition = f" = {member.definition}" if member.definition not in ("", member.name) else ""
    return printable(
        f"{member.name} {member.version}".strip() + definition + ("" if member.complete else " (incomplete)")
    )


def run(arguments: Namespace, settings: Settings) -> int:
    bundle = read_bundle(bundle_path(arguments.file))
    portfolio, trained_on = bundle.portfolio, bundle.trained_on
    facts = {
        "digest": bundle.digest,
        "format": bundle.format,
        "method": portfolio.selector.method,
        "cutoff": portfolio.cutoff,
        "solvers": portfolio.solvers,
        "presolvers": [{"solver": p.name, "seconds": p.seconds, "loads": p.loads} for p in portfolio.presolvers],
        "backup": portfolio.backups[0],
        "groups": [step.name for step in portfolio.steps],
        "trained_on": trained_on,
    }
    if arguments.json:
        print(to_json(facts))
        return 0
    borrowed = f", {trained_on['borrowed']} of them from the shipped runs" if trained_on.get("borrowed") else ""
    solvers = map(_describe, portfolio.solvers)
    print_table(
        [
            *((key.capitalize(), str(facts[key])) for key in ("digest", "format", "method")),
            ("Cutoff", f"{portfolio.cutoff:g} s"),
            ("Trained on", f"{trained_on.get('scenario')}: {len(trained_on.get('formulas', ()))} formulas{borrowed}"),
            ("Presolvers", describe_presolvers(portfolio.presolvers)),
            ("Backup", portfolio.backups[0]),
            ("Feature groups", ", ".join(step.name for step in portfolio.steps)),
            *(("" if number else "Solvers", solver) for number, solver in enumerate(solvers)),
        ]
    )
    return 0
