"""`satfolio collect`."""

from argparse import Namespace

from satfolio_server.cli.training.collecting import print_tally, progress_bar, run_showing, say, spec_from
from satfolio_server.configuration.settings import Settings
from satfolio_server.formula.folders import formula_files
from satfolio_server.training.collecting import collect, members_named
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.journal import Journal


def run(arguments: Namespace, settings: Settings) -> int:
    files = formula_files(arguments.paths, [arguments.out])
    spec = spec_from(arguments, arguments.out, members_named(arguments.solvers, settings))
    with Journal(spec.folder) as journal, progress_bar(total=len(files), unit="formula", smoothing=0.02) as bar:
        collection = Collection(spec, journal, say)

        def show() -> None:
            bar.set_postfix(runs=collection.tally.runs, refresh=False)
            bar.update(collection.tally.formulas_done - bar.n)

        run_showing(collect(collection, files, settings, arguments.adaptive, arguments.patience), show)
    print_tally(spec.folder, collection.tally, len(files))
    return 0
