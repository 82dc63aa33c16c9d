"""Makes the runs that one formula still lacks, on this machine."""

import contextlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from satfolio_client.results import End
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.endings import end_of
from satfolio_server.engine.parsing import Parsed, parse
from satfolio_server.engine.trace import Trace
from satfolio_server.features.catalog import Group
from satfolio_server.formula.shape import Source
from satfolio_server.runtime import machine
from satfolio_server.runtime.execution import Execution, Paused
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.solvers.catalog import External, Solver
from satfolio_server.tasks.definitions import Answer, Measure, Measured, Solve
from satfolio_server.training.collection.pending import PendingRuns
from satfolio_server.training.collection.records import FeatureRecord, FormulaRecord, RunRecord

Value = TypeVar("Value")
Finding = FormulaRecord | RunRecord | FeatureRecord

_CPU_TICK = 0.01
_LONGEST_STRETCH = 5
"""On a crowded machine a run may take this many times its cap in wall time, to get its CPU time."""


@dataclass(frozen=True)
class Measurer:
    runtime: Runtime
    settings: Settings
    pending: PendingRuns
    keep: Callable[[Finding], None]
    """Gets each record as soon as it is made."""

    async def complete(self, upload: int) -> None:
        """The caller holds a core."""
        pending = self.pending
        with contextlib.ExitStack() as stack:
            parsed = await parse(self.runtime, self.settings, upload, Source(relaxed=pending.relaxed), stack, Trace())
            self._note(FormulaRecord(pending.digest, pending.name))
            for group in pending.lacking_groups():
                await self._measure_group(parsed, group)
            while solvers := pending.lacking_solvers():  # A first success can raise the others' cap.
                await self._race(parsed, solvers)

    async def _measure_group(self, parsed: Parsed, group: Group) -> None:
        cap = self.pending.caps.for_features()
        with self.runtime.execution(Measure(group.name, parsed.shape), parsed.file.descriptor) as execution:
            outcome = await _run_on_cpu(execution, cap)
        values = [float(f"{value:.7g}") for value in outcome.values] if isinstance(outcome, Measured) else []
        end, seconds = end_of(outcome).name.lower(), round(execution.usage.cpu_seconds, 6)
        self._note(FeatureRecord(self.pending.digest, group.name, end, cap, seconds, values))

    async def _race(self, parsed: Parsed, solvers: list[Solver]) -> None:
        caps, file = self.pending.caps, parsed.file.descriptor
        with contextlib.ExitStack() as stack:
            executions = [
                (s, stack.enter_context(self.runtime.execution(Solve(s, parsed.shape), file))) for s in solvers
            ]
            reached = {solver.name: 0.0 for solver in solvers}
            for round_number in itertools.takewhile(lambda _: executions, itertools.count()):
                for solver, execution in list(executions):
                    cap = self.pending.cap(solver) or caps.slice_end(solver, 0)  # One that has become futile ends now.
                    until = min(caps.slice_end(solver, round_number), cap)
                    outcome: Answer | Failure | Paused = Paused.PAUSED
                    if until > reached[solver.name]:
                        outcome = await (
                            execution.run(until) if isinstance(solver, External) else _run_on_cpu(execution, until)
                        )
                        reached[solver.name] = until
                    if until >= cap or not isinstance(outcome, Paused):
                        self._record(solver, execution, end_of(outcome), max(cap, reached[solver.name]))
                        execution.close()
                        executions.remove((solver, execution))

    def _record(self, solver: Solver, execution: Execution[Answer], end: End, cap: float) -> None:
        usage = execution.usage
        self._note(
            RunRecord(
                self.pending.digest,
                solver.name,
                self.pending.known.solvers[solver.name].version,
                end.name.lower(),
                round(cap, 6),
                seconds=round(usage.seconds if isinstance(solver, External) else usage.cpu_seconds, 6),
                wall_seconds=round(usage.seconds, 6),
                cpu_seconds=round(usage.cpu_seconds, 6),
                load_seconds=None if execution.load_seconds is None else round(execution.load_seconds, 6),
                memory_bytes=usage.memory_bytes,
                processor=machine.processor_name(),
            )
        )
        self.pending.check_agreement()

    def _note(self, record: Finding) -> None:
        self.pending.known.remember(record)
        self.keep(record)


async def _run_on_cpu(execution: Execution[Value], seconds: float) -> Value | Failure | Paused:
    """Make up for time that other processes took, so that a busy machine does not shorten runs."""
    outcome: Value | Failure | Paused = Paused.PAUSED
    while isinstance(outcome, Paused):
        owed = seconds - execution.usage.cpu_seconds
        if execution.usage.seconds and (owed < 2 * _CPU_TICK or execution.usage.seconds >= _LONGEST_STRETCH * seconds):
            break
        outcome = await execution.run(execution.usage.seconds + owed)
    return outcome
