"""`satfolio collect`."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from satfolio_server.cli.collecting import check_any_was_read, order_from, print_tally, progress_bar, run_showing, say
from satfolio_server.collection.caps import EvenCaps
from satfolio_server.collection.collector import Collection
from satfolio_server.collection.journal import Journal
from satfolio_server.folders import formula_files
from satfolio_server.settings import Settings


@dataclass(frozen=True)
class _FixedPlan:
    fixed: EvenCaps

    def caps(self, digest: str) -> EvenCaps:
        return self.fixed

    def learn(self, digest: str) -> None:
        """The caps owe nothing to other formulas."""


def run(arguments: Namespace, settings: Settings) -> int:
    files, order = formula_files(arguments.paths, [arguments.out]), order_from(arguments, arguments.out, settings)
    with Journal(order.folder) as journal, progress_bar(total=len(files), unit="formula", smoothing=0.02) as bar:
        collection = Collection(order, journal, say)
        tally, cutoff = collection.tally, collection.cutoff
        plan = _FixedPlan(EvenCaps(cutoff, arguments.patience or (cutoff if arguments.adaptive else None)))

        def show() -> None:
            bar.set_postfix(runs=tally.runs, refresh=False)
            bar.update(tally.visits - bar.n)

        run_showing(_visit_all(collection, files, plan, settings), show)
    check_any_was_read(tally, len(files))
    print_tally(order.folder, tally, len(files))
    return 0


async def _visit_all(collection: Collection, files: list[Path], plan: _FixedPlan, settings: Settings) -> None:
    async with collection.running(settings):
        for path in files:
            await collection.visit(path, plan)
