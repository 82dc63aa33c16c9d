"""The evidence that a request wants with UNSAT, and which members are worth running for it."""

from dataclasses import dataclass

from satfolio_server.catalog.members import Member


@dataclass(frozen=True)
class Evidence:
    core: bool = False
    proof: bool = False

    def lacking_in(self, member: Member, has_assumptions: bool) -> str:
        """What the member cannot give, in words. This only saves time: the gate judges whatever a member claims."""
        solver = member.declared
        if self.proof and (member.transforms or not solver.proves):
            return "a proof"
        # A local search never gives a core either, but its assignments are as good as anyone's.
        gives_cores = not member.transforms and (solver.gives_cores or solver.finds_only == "sat")
        return "a core" if self.core and has_assumptions and not gives_cores else ""
