"""Makes the runs that one formula still lacks, on this machine."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from satfolio_client.results import End
from satfolio_models.definitions import forms_in
from satfolio_server.catalog.features import Group
from satfolio_server.catalog.members import Member, form_version
from satfolio_server.catalog.solvers import External
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.attempts import Attempts
from satfolio_server.engine.parsing import Input
from satfolio_server.engine.slices import end_of
from satfolio_server.engine.trace import Trace
from satfolio_server.formula.shape import Source
from satfolio_server.runtime import machine
from satfolio_server.runtime.execution import Execution, Paused, Value
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.messages import Usage
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Measured
from satfolio_server.training.collection.pending import PendingRuns
from satfolio_server.training.collection.records import (
    FINISHED,
    TIME_UP,
    FeatureRecord,
    Finding,
    FormulaRecord,
    RunRecord,
    TransformRecord,
)

_CPU_TICK = 0.01
_LONGEST_STRETCH = 5
"""On a crowded machine a run may take this many times its cap in wall time, to get its CPU time."""


async def measure_formula(
    runtime: Runtime, settings: Settings, pending: PendingRuns, upload: int, keep: Callable[[Finding], None]
) -> None:
    """The caller holds a core. `keep` gets each record as soon as it is made."""
    with Input(runtime, settings, upload, Source(relaxed=pending.relaxed)) as formula:
        shape = await formula.parse(Trace())
        with Attempts(
            runtime, formula.file, {member.name: member for member in pending.solvers}, Evidence()
        ) as attempts:
            measurer = _Measurer(attempts, pending, keep)
            measurer.note(FormulaRecord(pending.digest, pending.name, shape.length))
            for group in pending.lacking_groups():
                await measurer.measure_group(group)
            while members := pending.lacking_solvers():  # A first success can raise the others' cap.
                await measurer.race(members)


class _Measurer:
    def __init__(self, attempts: Attempts, pending: PendingRuns, keep: Callable[[Finding], None]) -> None:
        self._attempts = attempts
        self._pending = pending
        self._keep = keep
        self._made: set[str] = set()

    def note(self, record: Finding) -> None:
        self._pending.known.remember(record)
        self._keep(record)

    async def measure_group(self, group: Group) -> None:
        cap, values, seconds = self._pending.caps.for_features(), [], 0.0
        end, _ = await self._make(forms_in(group.form), cap)
        if end == FINISHED:
            with self._attempts.measuring(group.name) as execution:
                outcome = await _run_on_cpu(execution, cap)
            values = [float(f"{value:.7g}") for value in outcome.values] if isinstance(outcome, Measured) else []
            end, seconds = _end_name(outcome), execution.usage.cpu_seconds
        self._note_unfinished(forms_in(group.form))
        self.note(FeatureRecord(self._pending.digest, group.name, end, cap, round(seconds, 6), values))

    async def race(self, members: list[Member]) -> None:
        caps, reached = self._pending.caps, {member.name: 0.0 for member in members}
        for round_number in itertools.takewhile(lambda _: members, itertools.count()):
            for member in list(members):
                cap = self._pending.cap(member) or caps.slice_end(member, 0)  # One that has become futile ends now.
                until = max(min(caps.slice_end(member, round_number), cap), reached[member.name])
                end, transform_seconds = await self._make(member.forms, until)
                if end == FINISHED:
                    has_time = until > max(transform_seconds, reached[member.name])
                    end = await self._solve(member, until - transform_seconds) if has_time else TIME_UP
                reached[member.name] = until
                if until >= cap or end != TIME_UP:
                    self._record(member, end, max(cap, until), transform_seconds)
                    members.remove(member)

    async def _solve(self, member: Member, until: float) -> str:
        execution = self._attempts.execution(member.name)
        is_program = isinstance(member.solver, External)
        return _end_name(await (execution.run(until) if is_program else _run_on_cpu(execution, until)))

    async def _make(self, forms: tuple[str, ...], until: float) -> tuple[str, float]:
        """Runs a chain of transforms for at most `until` seconds in all. Returns how that ended, and their time.

        A transform's time is the one that was first recorded, so all members that share it are charged alike.
        """
        spent = 0.0
        for form in forms:
            record = self._ended(form)
            is_wanted = not record or (record.end == FINISHED and spent + record.seconds < until)
            if is_wanted and form not in self._made:
                execution = self._attempts.execution(form)
                outcome = await _run_on_cpu(execution, math.inf if record else until - spent)
                if isinstance(outcome, Paused):
                    return TIME_UP, spent + execution.usage.cpu_seconds
                self._note_transform(form, self._finish_transform(form, outcome), execution.usage.cpu_seconds)
                record = self._ended(form)
            assert record
            spent += record.seconds
            if form not in self._made:
                return TIME_UP if record.end == FINISHED else record.end, spent
        return FINISHED, spent

    def _finish_transform(self, form: str, outcome: Any) -> str:
        if self._attempts.keep_form(form, outcome):
            self._made.add(form)
            return FINISHED
        return _end_name(outcome) if _end_name(outcome) != FINISHED else End.OUT_OF_MEMORY.name.lower()

    def _ended(self, form: str) -> TransformRecord | None:
        record = self._pending.known.transforms[self._pending.digest].get(form)
        return record if record and record.end != TIME_UP and record.version == form_version(form) else None

    def _note_transform(self, form: str, end: str, seconds: float) -> None:
        record = TransformRecord(self._pending.digest, form, form_version(form), end, round(seconds, 6))
        if self._pending.known.is_news(record):
            self.note(record)

    def _note_unfinished(self, forms: tuple[str, ...]) -> None:
        for form in forms:
            if form in self._attempts.executions and not self._ended(form):
                self._note_transform(form, TIME_UP, self._attempts.executions[form].usage.cpu_seconds)

    def _record(self, member: Member, end: str, cap: float, transform_seconds: float) -> None:
        self._note_unfinished(member.forms)
        usage, load_seconds = Usage(), None
        if execution := self._attempts.executions.pop(member.name, None):
            usage, load_seconds = execution.usage, execution.load_seconds
            execution.close()
        declared = self._pending.known.solvers[member.name]
        own_seconds = usage.seconds if isinstance(member.solver, External) else usage.cpu_seconds
        self.note(
            RunRecord(
                self._pending.digest,
                member.name,
                declared.version,
                declared.fingerprint,
                end,
                round(cap, 6),
                seconds=round(transform_seconds + own_seconds, 6),
                wall_seconds=round(usage.seconds, 6),
                cpu_seconds=round(usage.cpu_seconds, 6),
                load_seconds=None if load_seconds is None else round(load_seconds, 6),
                memory_bytes=usage.memory_bytes,
                processor=machine.processor_name(),
            )
        )
        self._pending.check_agreement()


def _end_name(outcome: object) -> str:
    return end_of(outcome).name.lower()


async def _run_on_cpu(execution: Execution[Value], seconds: float) -> Value | Failure | Paused:
    """Make up for time that other processes took, so that a busy machine does not shorten runs."""
    outcome: Value | Failure | Paused = Paused.PAUSED
    while isinstance(outcome, Paused):
        usage = execution.usage
        owed = seconds - usage.cpu_seconds
        if usage.seconds and (owed < 2 * _CPU_TICK or usage.seconds >= _LONGEST_STRETCH * seconds):
            break
        outcome = await execution.run(usage.seconds + owed)
    return outcome
