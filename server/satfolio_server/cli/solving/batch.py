"""`satfolio solve` with several files: a row or a JSON line for each, as it is answered."""

import asyncio
import math
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tqdm import tqdm

from satfolio_client import Result
from satfolio_client.streams import output_has_no_reader
from satfolio_server.cli.solving.answers import print_json
from satfolio_server.cli.terminal import describe_error, to_json, warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import SettingsError
from satfolio_server.formula.folders import formula_files
from satfolio_server.text.printing import printable

Report = Callable[[Path, Result | Exception], None]

_ROW = "{:<8} {:>9}  {:<15} {}"


def run(arguments: Namespace, settings: Settings) -> int:
    if arguments.proof or "-" in arguments.files:
        raise SettingsError("--proof and standard input are for one formula at a time")
    files, tally = formula_files(map(Path, arguments.files)), Counter[str]()
    if not arguments.json:
        print(_ROW.format("STATUS", "SECONDS", "SOLVER", "FILE"))
    with tqdm(total=len(files), unit="formula", disable=None, leave=False) as bar:

        def report(file: Path, outcome: Result | Exception) -> None:
            tally[outcome.status.name if isinstance(outcome, Result) else "ERROR"] += 1
            with bar.external_write_mode():
                (_print_line if arguments.json else _print_row)(file, outcome)
                sys.stdout.flush()
            bar.update()
            if output_has_no_reader() and tally.total() < len(files):
                raise BrokenPipeError  # As after `| head`: solving the rest would be wasted.

        if arguments.server:
            _ask_daemon(files, arguments, report)
        else:
            asyncio.run(_solve_here(files, arguments, settings, report))
    print(", ".join(f"{count} {status}" for status, count in sorted(tally.items())), file=sys.stderr)
    return int("ERROR" in tally)


def _ask_daemon(files: list[Path], arguments: Namespace, report: Report) -> None:
    from satfolio_server.cli.daemon.remote import connected, solve_options

    with connected(arguments) as client:
        options = solve_options(arguments)
        for position, outcome in client.solve_many(
            files, arguments.timeout, concurrency=arguments.concurrency, **options
        ):
            report(files[position], outcome)


async def _solve_here(files: list[Path], arguments: Namespace, settings: Settings, report: Report) -> None:
    from satfolio_server.cli.solving.local import local_engine, request_for

    most_cores = min(len(files), arguments.concurrency or math.inf) * arguments.cores
    async with local_engine(settings, most_cores) as (engine, warnings):
        from satfolio_server.engine.batch import solve_files  # Only now, while the launcher warms up.

        warn(warnings)
        concurrency = arguments.concurrency or max(1, engine.runtime.cores.count // arguments.cores)
        await solve_files(engine, files, lambda file: request_for(file, arguments, ()), concurrency, report)


def _print_line(file: Path, outcome: Result | Exception) -> None:
    if isinstance(outcome, Result):
        print_json(outcome, file=str(file))
    else:
        print(to_json({"file": str(file), "error": describe_error(outcome)}))


def _print_row(file: Path, outcome: Result | Exception) -> None:
    if isinstance(outcome, Result):
        by = outcome.reason.name.lower() if outcome.reason else outcome.solver
        core = "" if outcome.core is None else f"  core: {' '.join(map(str, outcome.core))}"
        print(printable(_ROW.format(outcome.status.name, f"{outcome.seconds:.3f}", by, f"{file}{core}")))
        warn(printable(f"{file}: {warning}") for warning in outcome.warnings)
    else:
        cause = describe_error(outcome).removeprefix(f"{file}: ")
        print(printable(_ROW.format("ERROR", "", "", f"{file}: {cause}")))
