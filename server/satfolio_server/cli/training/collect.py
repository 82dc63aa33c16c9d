"""`satfolio collect`."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from satfolio_server.cli.training.collecting import (
    check_any_was_read,
    print_tally,
    progress_bar,
    run_showing,
    say,
    spec_from,
)
from satfolio_server.configuration.settings import Settings
from satfolio_server.formula.folders import formula_files
from satfolio_server.training.collection.caps import EvenCaps
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.journal import Journal


@dataclass(frozen=True)
class _FixedPlan:
    fixed: EvenCaps

    def caps(self, digest: str) -> EvenCaps:
        return self.fixed

    def learn(self, digest: str) -> None:
        """The caps owe nothing to other formulas."""


def run(arguments: Namespace, settings: Settings) -> int:
    files, spec = formula_files(arguments.paths, [arguments.out]), spec_from(arguments, arguments.out, settings)
    with Journal(spec.folder) as journal, progress_bar(total=len(files), unit="formula", smoothing=0.02) as bar:
        collection = Collection(spec, journal, say)
        tally, cutoff = collection.tally, collection.cutoff
        plan = _FixedPlan(EvenCaps(cutoff, arguments.patience or (cutoff if arguments.adaptive else None)))

        def show() -> None:
            bar.set_postfix(runs=tally.runs, refresh=False)
            bar.update(tally.formulas_done - bar.n)

        run_showing(_measure_all(collection, files, plan, settings), show)
    check_any_was_read(tally, len(files))
    print_tally(spec.folder, tally, len(files))
    return 0


async def _measure_all(collection: Collection, files: list[Path], plan: _FixedPlan, settings: Settings) -> None:
    async with collection.running(settings):
        for path in files:
            await collection.measure(path, plan)
