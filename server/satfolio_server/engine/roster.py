"""The members that a daemon can run under one bundle, and those that a request allows."""

from collections.abc import Mapping

from satfolio_models.basics import SolverFacts
from satfolio_models.errors import DataError
from satfolio_models.portfolio import Portfolio
from satfolio_server.catalog.members import Member, installed, member_named, parse_member
from satfolio_server.catalog.solvers import External
from satfolio_server.errors import InputError
from satfolio_server.tasks.evidence import Evidence


def members_of(portfolio: Portfolio, configured: Mapping[str, Member], origin: str) -> dict[str, Member]:
    """A portfolio's members as it defines them. One that it only names must be built in or configured."""
    programs = {m.solver.name: m.solver for m in configured.values() if isinstance(m.solver, External)}
    members = {}
    for facts in portfolio.solvers:
        try:
            definition = facts.definition or (configured[facts.name].definition if facts.name in configured else "")
            members[facts.name] = parse_member(facts.name, definition or facts.name, programs)
        except ValueError as error:
            advice = "define it in the configuration file" if facts.definition in ("", facts.name) else error
            raise DataError(f"{origin} needs the solver {facts.name!r:.100}; {advice}") from None
        if facts.definition and members[facts.name].definition != facts.definition:
            raise DataError(f"{origin} does not give the definition of {facts.name!r:.100} in its normal form")
    return members


def facts_of(member: Member, version: str = "") -> SolverFacts:
    return SolverFacts(member.name, version, member.declared.complete, member.definition)


class Roster:
    def __init__(self, portfolio: Portfolio, configured: Mapping[str, Member]) -> None:
        self.members = {**configured, **members_of(portfolio, configured, "the bundle")}
        self._eligible: dict[tuple[Evidence, bool], dict[str, SolverFacts]] = {}

    def eligible(self, wanted: Evidence, has_assumptions: bool, only: str | None) -> Mapping[str, SolverFacts]:
        """Those that are installed and can give the evidence. Raises if the member `only` is not among them."""
        if (key := (wanted, has_assumptions)) not in self._eligible:
            able = (m for m in installed(self.members).values() if not wanted.lacking_in(m, has_assumptions))
            self._eligible[key] = {member.name: facts_of(member) for member in able}
        eligible = self._eligible[key]
        if only and only not in eligible:
            lacking = wanted.lacking_in(member_named(only, self.members), has_assumptions)
            others = ", ".join(name for name, facts in eligible.items() if facts.complete)
            raise InputError(f"{only} cannot give {lacking}; these can: {others}")
        return eligible
