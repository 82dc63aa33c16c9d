"""The evidence that a request wants with UNSAT, and which members are worth running for it."""

from dataclasses import dataclass

from satfolio_server.catalog.members import Member
from satfolio_server.proofs.formats import ProofFormat


@dataclass(frozen=True)
class Evidence:
    core: bool = False
    proof: bool = False
    """Whether the caller is sent one."""
    check: bool = False
    format: ProofFormat = ProofFormat.DRAT

    @property
    def needs_proof(self) -> bool:
        return self.proof or self.check

    @property
    def sends_lrat(self) -> bool:
        return self.proof and self.format.is_lrat

    def lacking_in(self, member: Member, has_assumptions: bool) -> str:
        """What the member cannot give, in words. This only saves time: the gate judges whatever a member claims."""
        solver = member.declared
        # A local search gives neither a proof to check nor a core, but its assignments are as good as anyone's.
        only_assigns = solver.finds_only == "sat"
        if self.proof and (member.transforms or not solver.proves):
            return "a proof"
        if self.check and (member.transforms or not (solver.proves or only_assigns)):
            return "a proof to check"
        gives_cores = not member.transforms and (solver.gives_cores or only_assigns)
        return "a core" if self.core and has_assumptions and not gives_cores else ""
