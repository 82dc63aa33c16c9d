"""What one formula still lacks, with all that is needed to make those runs here or on another machine."""

from dataclasses import dataclass

from satfolio_server.catalog.features import Group
from satfolio_server.catalog.members import Member
from satfolio_server.errors import UserError
from satfolio_server.training.collection.caps import Caps
from satfolio_server.training.collection.records import TIME_UP, FeatureRecord, Records, RunRecord


class CollectionError(UserError):
    """It ends the collection, where other errors only skip a file."""


@dataclass(frozen=True)
class PendingRuns:
    digest: str
    name: str
    known: Records
    """The records of this formula alone. Measuring adds to them."""
    caps: Caps
    solvers: list[Member]
    groups: list[Group]
    relaxed: bool

    def cap(self, solver: Member) -> float:
        return self.caps.given(self.known.runs(self.digest).values(), solver)

    def lacking_groups(self) -> list[Group]:
        measured = self.known.features[self.digest]
        return [group for group in self.groups if self._lacks(measured.get(group.name), self.caps.for_features())]

    def lacking_solvers(self) -> list[Member]:
        runs = self.known.runs(self.digest)
        return [solver for solver in self.solvers if self._lacks(runs.get(solver.name), self.cap(solver))]

    def is_needed(self) -> bool:
        return bool(self.lacking_groups() or self.lacking_solvers())

    def check_agreement(self) -> None:
        runs = self.known.runs(self.digest)
        finders = [name for name, run in runs.items() if run.end == "sat"]
        refuters = [s.name for s in self.solvers if s.name in runs and runs[s.name].end == "unsat"]
        if finders and refuters:
            raise CollectionError(
                f"solvers disagree on {self.name}: {refuters[0]} says UNSAT, but {finders[0]} "
                f"found an assignment that passed the check. Mend {refuters[0]}, or leave it out with --solvers"
            )

    def _lacks(self, record: RunRecord | FeatureRecord | None, cap: float) -> bool:
        if record is None:
            return cap > 0
        return record.end == TIME_UP and self.caps.is_worth_repeating(record.cap, cap)
