"""Makes the runs that one formula still lacks."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from satfolio_client.results import End
from satfolio_server.collection.caps import Caps
from satfolio_server.collection.journal import Journal
from satfolio_server.collection.records import FeatureRecord, RunRecord
from satfolio_server.engine.endings import end_of
from satfolio_server.engine.parsing import Parsed, parse
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import UserError
from satfolio_server.features.catalog import Group
from satfolio_server.formula.shape import Source
from satfolio_server.runtime import machine
from satfolio_server.runtime.failure import Failure
from satfolio_server.runtime.job import Job, Paused
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.settings import Settings
from satfolio_server.solvers.catalog import External, Solver
from satfolio_server.tasks.orders import Answer, Measure, Measured, Solve

Value = TypeVar("Value")

_TIME_UP = End.TIME_UP.name.lower()
_CPU_TICK = 0.01
_LONGEST_STRETCH = 5
"""On a crowded machine a run may take this many times its cap in wall time, to get its CPU time."""


class DisagreementError(UserError):
    pass


@dataclass(frozen=True)
class Measurer:
    runtime: Runtime
    settings: Settings
    journal: Journal
    caps: Caps
    solvers: list[Solver]
    groups: list[Group]
    relaxed: bool

    async def complete(self, path: Path, digest: str, name: str) -> int:
        """Returns how many runs that took. The caller holds a core."""
        self._check_agreement(digest)
        groups = [group for group in self.groups if self._lacks_group(digest, group)]
        if not groups and not self._lacking_solvers(digest):
            return 0
        with contextlib.ExitStack() as stack:
            upload = stack.enter_context(path.open("rb")).fileno()
            parsed = await parse(self.runtime, self.settings, upload, Source(relaxed=self.relaxed), stack, Trace())
            self.journal.add_formula(digest, name)
            for group in groups:
                await self._measure_group(parsed, digest, group)
            runs = len(groups)
            while solvers := self._lacking_solvers(digest):  # A first success can raise the others' cap.
                await self._race(parsed, digest, solvers)
                runs += len(solvers)
        return runs

    def _lacks_group(self, digest: str, group: Group) -> bool:
        return _is_lacking(self.journal.features[digest].get(group.name), self.caps.cutoff)

    def _lacking_solvers(self, digest: str) -> list[Solver]:
        runs = self.journal.runs(digest)
        return [s for s in self.solvers if _is_lacking(runs.get(s.name), self.caps.given(runs.values(), s))]

    async def _measure_group(self, parsed: Parsed, digest: str, group: Group) -> None:
        with self.runtime.job(Measure(group.name, parsed.shape), parsed.file.descriptor) as job:
            outcome = await _run_on_cpu(job, self.caps.cutoff)
        values = [float(f"{value:.7g}") for value in outcome.values] if isinstance(outcome, Measured) else []
        end, seconds = end_of(outcome).name.lower(), round(job.usage.cpu_seconds, 6)
        self.journal.add(FeatureRecord(digest, group.name, end, self.caps.cutoff, seconds, values))

    async def _race(self, parsed: Parsed, digest: str, solvers: list[Solver]) -> None:
        with contextlib.ExitStack() as stack:
            file = parsed.file.descriptor
            running = [(s, stack.enter_context(self.runtime.job(Solve(s, parsed.shape), file))) for s in solvers]
            turn = self.caps.first_slice()
            while running:
                for solver, job in list(running):
                    cap = self.caps.given(self.journal.runs(digest).values(), solver)
                    until = min(turn, cap or self.caps.first_slice())  # One that has become futile ends now.
                    outcome = await (job.run(until) if isinstance(solver, External) else _run_on_cpu(job, until))
                    if until >= cap or not isinstance(outcome, Paused):
                        self._record(digest, solver, job, end_of(outcome), cap or until)
                        job.close()
                        running.remove((solver, job))
                turn *= 2

    def _record(self, digest: str, solver: Solver, job: Job[Answer], end: End, cap: float) -> None:
        usage = job.usage
        self.journal.add(
            RunRecord(
                digest,
                solver.name,
                self.journal.solvers[solver.name].version,
                end.name.lower(),
                cap,
                seconds=round(usage.seconds if isinstance(solver, External) else usage.cpu_seconds, 6),
                wall_seconds=round(usage.seconds, 6),
                cpu_seconds=round(usage.cpu_seconds, 6),
                load_seconds=None if job.load_seconds is None else round(job.load_seconds, 6),
                memory_bytes=usage.memory_bytes,
                processor=machine.processor_name(),
            )
        )
        self._check_agreement(digest)

    def _check_agreement(self, digest: str) -> None:
        runs = self.journal.runs(digest)
        finders = [name for name, run in runs.items() if run.end == "sat"]
        refuters = [s.name for s in self.solvers if s.name in runs and runs[s.name].end == "unsat"]
        if finders and refuters:
            raise DisagreementError(
                f"solvers disagree on {self.journal.formulas[digest]}: {refuters[0]} says UNSAT, but {finders[0]} "
                f"found an assignment that passed the check. Mend {refuters[0]}, or leave it out with --solvers"
            )


def _is_lacking(record: RunRecord | FeatureRecord | None, cap: float) -> bool:
    return cap > 0 if record is None else record.end == _TIME_UP and record.cap < cap


async def _run_on_cpu(job: Job[Value], seconds: float) -> Value | Failure | Paused:
    """Make up for time that other processes took, so that a busy machine does not shorten runs."""
    outcome: Value | Failure | Paused = Paused.PAUSED
    while isinstance(outcome, Paused):
        owed = seconds - job.usage.cpu_seconds
        if job.usage.seconds and (owed < 2 * _CPU_TICK or job.usage.seconds >= _LONGEST_STRETCH * seconds):
            break
        outcome = await job.run(job.usage.seconds + owed)
    return outcome
