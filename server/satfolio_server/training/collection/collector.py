"""Brings a scenario up to date with formula files, keeping every core busy."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from satfolio_models.tables.aslib_writer import write_aslib
from satfolio_server.catalog.features import Group
from satfolio_server.catalog.members import Member
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.opening import open_formula
from satfolio_server.errors import InputError, UserError
from satfolio_server.training.collection.caps import Caps
from satfolio_server.training.collection.formula_files import digest_and_rewind, instance_name, note_paths
from satfolio_server.training.collection.journal import Journal
from satfolio_server.training.collection.pending import CollectionError, PendingRuns
from satfolio_server.training.collection.records import (
    CutoffRecord,
    Finding,
    FormulaRecord,
    GroupRecord,
    RunRecord,
    SolverRecord,
    TransformRecord,
)
from satfolio_server.training.collection.sites import Site, open_site
from satfolio_server.training.collection.tabulation import tabulate

DEFAULT_CUTOFF = 10.0
_SECONDS_BETWEEN_TABLES = 60


@dataclass(frozen=True)
class CollectionSpec:
    folder: Path
    solvers: list[Member]
    groups: list[Group]
    cutoff: float | None = None
    relaxed: bool = False
    scheduler: str | None = None


@dataclass
class Tally:
    formulas_done: int = 0
    runs: int = 0
    skipped: int = 0
    work_seconds: float = 0.0
    """In the solver and feature runs that were recorded."""
    core_seconds: float = 0.0


class Plan(Protocol):
    """Decides how long the runs on each formula may take."""

    @property
    def caps(self) -> Callable[[str], Caps]:
        """By the formula's digest."""

    def learn(self, digest: str) -> None:
        """Called when the formula has new runs."""


@dataclass(frozen=True)
class FixedPlan:
    caps: Callable[[str], Caps]

    def learn(self, digest: str) -> None:
        """The caps do not depend on other formulas' runs."""


class Collection:
    def __init__(self, spec: CollectionSpec, journal: Journal, say: Callable[[str], None]) -> None:
        """`say` gets warnings, and the files that are skipped."""
        self.spec = spec
        self.journal = journal
        self.cutoff = spec.cutoff or journal.cutoff or DEFAULT_CUTOFF
        self.tally = Tally()
        self.digests: dict[Path, str] = {}
        """Of the files that were read and are not copies."""
        self._say = say
        self._owners: dict[str, Path] = {}
        self._dropped: set[Path] = set()
        self._under_way: dict[Path, asyncio.Task[None]] = {}
        self._machines_named = 1
        self._tables_due = time.monotonic() + _SECONDS_BETWEEN_TABLES

    @contextlib.asynccontextmanager
    async def running(self, settings: Settings) -> AsyncIterator[None]:
        """However it ends, the tables are written."""
        self._declare()
        try:
            async with open_site(self.spec.scheduler, self.spec.folder, settings, self._keep, self._warn) as site:
                self._site: Site = site
                self._counted_until = time.monotonic()
                try:
                    yield
                    await self.finish_started()
                finally:
                    self._count_core_time()
                    for task in self._under_way.values():
                        task.cancel()
                    await asyncio.gather(*self._under_way.values(), return_exceptions=True)
        finally:
            self._write_tables()

    async def measure(self, path: Path, plan: Plan) -> None:
        """Waits for a free core, and then starts the runs that the plan asks for and the journal lacks."""
        while path in self._under_way or len(self._under_way) >= await self._site.room():
            await self._wait()
        if path not in self._dropped:
            self._under_way[path] = asyncio.create_task(self._measure_or_skip(path, plan))

    async def finish_started(self) -> None:
        while self._under_way:
            await self._wait()

    def check_any_was_read(self, files: list[Path]) -> None:
        if self.tally.skipped == len(files):
            raise InputError("none of the files is a formula that can be read")

    async def _wait(self) -> None:
        """The timeout lets `measure` notice workers that join."""
        await asyncio.wait(self._under_way.values(), timeout=1, return_when=asyncio.FIRST_COMPLETED)
        self._count_core_time()
        for path in [path for path, task in self._under_way.items() if task.done()]:
            self._under_way.pop(path).result()
            self.tally.formulas_done += 1
        if time.monotonic() > self._tables_due:
            self._write_tables()

    async def _measure_or_skip(self, path: Path, plan: Plan) -> None:
        if path in self.digests and not self._pending_runs(path, plan).is_needed():
            return
        with contextlib.ExitStack() as stack:
            try:  # Opened once, since the file may vanish or be replaced at any time.
                file = stack.enter_context(open_formula(path))
                digest = await asyncio.to_thread(digest_and_rewind, file)
            except (OSError, UserError) as error:
                self._skip(path, getattr(error, "strerror", None) or str(error))
                return
            if self._owners.setdefault(digest, path) != path:
                self._dropped.add(path)
                return
            self.digests[path] = digest
            pending = self._pending_runs(path, plan)
            pending.check_agreement()
            try:
                if pending.is_needed():
                    await self._site.measure(pending, file)
                    plan.learn(digest)
            except CollectionError:
                raise
            except UserError as error:
                self._skip(path, str(error))

    def _pending_runs(self, path: Path, plan: Plan) -> PendingRuns:
        digest, spec = self.digests[path], self.spec
        name, known = self.journal.formulas.get(digest) or instance_name(path), self.journal.about(digest)
        return PendingRuns(digest, name, known, plan.caps(digest), spec.solvers, spec.groups, spec.relaxed)

    def _skip(self, path: Path, reason: str) -> None:
        self._dropped.add(path)
        self.tally.skipped += 1
        self._say(f"skipped {path}: {reason}")

    def _warn(self, warning: str) -> None:
        self._say(f"warning: {warning}")

    def _keep(self, record: Finding) -> None:
        if isinstance(record, FormulaRecord):
            if self.journal.words.get(record.digest) != record.words:
                self.journal.add(record)
        elif self.journal.is_news(record):
            self.journal.add(record)
            self.tally.runs += not isinstance(record, TransformRecord)
            self.tally.work_seconds += record.own_seconds if isinstance(record, RunRecord) else record.seconds
        if len(self.journal.processors) > self._machines_named:
            self._machines_named = len(self.journal.processors)
            self._warn(*self.journal.machine_warnings())

    def _count_core_time(self) -> None:
        self.tally.core_seconds += self._site.cores * (time.monotonic() - self._counted_until)
        self._counted_until = time.monotonic()

    def _declare(self) -> None:
        journal = self.journal
        if self.cutoff != journal.cutoff:
            journal.add(CutoffRecord(self.cutoff))
        for solver in self.spec.solvers:
            record = SolverRecord(solver.name, solver.version(), solver.declared.complete, solver.definition)
            if record != journal.solvers.get(solver.name):
                journal.add(record)
        for group in self.spec.groups:
            if group.name not in journal.groups:
                journal.add(GroupRecord(group.name, list(group.features), group.form))

    def _write_tables(self) -> None:
        self.journal.sync()
        if self.journal.formulas:
            write_aslib(tabulate(self.journal, self.spec.folder.resolve().name), self.spec.folder)
            note_paths(self.spec.folder, {d: path for path, d in self.digests.items() if d in self.journal.formulas})
        self._tables_due = time.monotonic() + _SECONDS_BETWEEN_TABLES
