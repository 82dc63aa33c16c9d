"""Brings a scenario up to date with a set of formula files, keeping every core busy."""

import asyncio
import hashlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_server.collection.caps import Caps
from satfolio_server.collection.journal import Journal
from satfolio_server.collection.measuring import DisagreementError, Measurer
from satfolio_server.collection.records import CutoffRecord, GroupRecord, SolverRecord
from satfolio_server.collection.tabulation import tabulate
from satfolio_server.engine.capacity import Capacity
from satfolio_server.errors import InputError, UserError
from satfolio_server.features.catalog import Group
from satfolio_server.settings import Settings
from satfolio_server.solvers.catalog import Solver

DEFAULT_CUTOFF = 10.0
_SECONDS_BETWEEN_TABLES = 60


@dataclass(frozen=True)
class Order:
    files: list[Path]
    folder: Path
    solvers: list[Solver]
    groups: list[Group]
    cutoff: float | None = None
    adaptive: bool = False
    patience: float | None = None
    relaxed: bool = False


@dataclass
class Tally:
    formulas: int = 0
    runs: int = 0
    skipped: list[str] = field(default_factory=list)


def formula_files(paths: Iterable[Path], scenario: Path) -> list[Path]:
    """Files as given, and everything in folders but hidden files and the scenario itself."""
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            files.append(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(
                name for name in subfolders if name[0] != "." and Path(folder, name).resolve() != scenario.resolve()
            )
            files += [file for name in sorted(names) if name[0] != "." and (file := Path(folder, name)).is_file()]
    if not files:
        raise InputError("there are no files to collect from")
    return list(dict.fromkeys(files))


async def collect(order: Order, settings: Settings, capacity: Capacity, progress: Callable[[Tally], None]) -> Tally:
    with Journal(order.folder) as journal:
        cutoff = order.cutoff or journal.cutoff or DEFAULT_CUTOFF
        _declare(journal, order, cutoff)
        caps = Caps(cutoff, order.patience or (cutoff if order.adaptive else None))
        try:
            async with capacity.runtime() as runtime:
                await runtime.ready()
                measurer = Measurer(runtime, settings, journal, caps, order.solvers, order.groups, order.relaxed)
                return await _Collection(measurer, order, progress).run(capacity.cores)
        finally:
            _write_tables(journal, order.folder)


def _declare(journal: Journal, order: Order, cutoff: float) -> None:
    if cutoff != journal.cutoff:
        journal.add(CutoffRecord(cutoff))
    for solver in order.solvers:
        if (record := SolverRecord(solver.name, solver.version(), solver.complete)) != journal.solvers.get(solver.name):
            journal.add(record)
    for group in order.groups:
        if group.name not in journal.groups:
            journal.add(GroupRecord(group.name, list(group.features)))


def _write_tables(journal: Journal, folder: Path) -> None:
    journal.sync()
    if journal.formulas:
        write_aslib(tabulate(journal, folder.resolve().name), folder)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


class _Collection:
    def __init__(self, measurer: Measurer, order: Order, progress: Callable[[Tally], None]) -> None:
        self._measurer = measurer
        self._folder = order.folder
        self._progress = progress
        self._files: Iterator[Path] = iter(order.files)
        self._begun: set[str] = set()
        self._tally = Tally()
        self._tables_due = time.monotonic() + _SECONDS_BETWEEN_TABLES

    async def run(self, cores: int) -> Tally:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(cores):
                    group.create_task(self._keep_a_core_busy())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return self._tally

    async def _keep_a_core_busy(self) -> None:
        for path in self._files:
            await self._complete(path)
            self._tally.formulas += 1
            self._progress(self._tally)
            if time.monotonic() > self._tables_due:
                _write_tables(self._measurer.journal, self._folder)
                self._tables_due = time.monotonic() + _SECONDS_BETWEEN_TABLES

    async def _complete(self, path: Path) -> None:
        try:
            digest = await asyncio.to_thread(_digest, path)
        except OSError as error:
            self._tally.skipped.append(f"{path}: {error.strerror}")
            return
        if digest in self._begun:
            return
        self._begun.add(digest)
        name = "".join(c if c.isprintable() else "?" for c in f"{path.absolute().parent.name}/{path.name}")
        try:
            runs = await self._measurer.complete(path, digest, name)
            self._tally.runs += runs
        except DisagreementError:
            raise
        except UserError as error:
            self._tally.skipped.append(f"{path}: {error}")
