"""`satfolio collect`."""

import asyncio
import signal
import sys
from argparse import Namespace

from tqdm import tqdm

from satfolio_server.cli.terminal import warn
from satfolio_server.collection.collector import Order, Tally, collect, formula_files
from satfolio_server.engine.capacity import fit_to_machine
from satfolio_server.errors import InputError
from satfolio_server.features.catalog import groups_named
from satfolio_server.settings import Settings
from satfolio_server.solvers.catalog import solver_named


def run(arguments: Namespace, settings: Settings) -> int:
    order = Order(
        formula_files(arguments.paths, arguments.out),
        arguments.out,
        [solver_named(name, settings.solvers) for name in arguments.solvers or settings.solvers],
        groups_named(arguments.groups),
        arguments.cutoff,
        arguments.adaptive,
        arguments.patience,
        arguments.relaxed,
    )
    capacity = fit_to_machine(settings)
    warn(capacity.warnings)
    # Being terminated writes the tables first, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tqdm(
        total=len(order.files), unit="formula", mininterval=0.2 if sys.stderr.isatty() else 10, smoothing=0.02
    ) as bar:
        reported = 0

        def show(tally: Tally) -> None:
            nonlocal reported
            for problem in tally.skipped[reported:]:
                bar.write(f"satfolio: skipped {problem}", file=sys.stderr)
            reported = len(tally.skipped)
            bar.set_postfix(runs=tally.runs, refresh=False)
            bar.update()

        tally = asyncio.run(collect(order, settings, capacity, show))
    if len(tally.skipped) == tally.formulas:
        raise InputError("none of the files is a formula that can be read")
    print(f"{arguments.out}: {tally.formulas} files, {tally.runs} new runs, {len(tally.skipped)} files skipped")
    return 0
