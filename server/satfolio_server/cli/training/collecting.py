"""What the commands that make runs share: their options, progress bars and signals."""

import asyncio
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from satfolio_server.catalog.features import groups_named
from satfolio_server.catalog.members import Member
from satfolio_server.cli.options import refuse_flags
from satfolio_server.training.collection.collector import CollectionSpec, Tally

_SECONDS_BETWEEN_SHOWS = 0.5


def spec_from(arguments: Namespace, folder: Path, members: list[Member]) -> CollectionSpec:
    if arguments.scheduler:
        refuse_flags(arguments, ["workers"], "has no effect with --scheduler: `dask worker --nthreads` sets the cores")
    groups = groups_named(",".join(arguments.groups or ["all"]))
    return CollectionSpec(folder, members, groups, arguments.cutoff, bool(arguments.relaxed), arguments.scheduler)


def progress_bar(**options: Any) -> "tqdm[Any]":
    return tqdm(mininterval=0.2 if sys.stderr.isatty() else 10, miniters=0, **options)


def say(message: str) -> None:
    tqdm.write(f"satfolio: {message}", file=sys.stderr)


def run_showing(work: Awaitable[None], show: Callable[[], object]) -> None:
    async def keep_showing() -> None:
        while True:
            show()
            await asyncio.sleep(_SECONDS_BETWEEN_SHOWS)

    async def both() -> None:
        showing = asyncio.create_task(keep_showing())
        await work
        showing.cancel()
        show()

    # Being terminated writes the tables first, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # As in a script's background job.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    asyncio.run(both())


def print_tally(folder: Path, tally: Tally, files: int) -> None:
    line = f"{folder}: {files} files, {tally.runs} new runs, {tally.skipped} files skipped"
    if tally.runs and tally.core_seconds:
        line += f"; solvers and features had {min(1, tally.work_seconds / tally.core_seconds):.1%} of the core time"
    print(line)
