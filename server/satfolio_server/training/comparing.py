"""Makes the runs that a comparison of two bundles needs and a collected scenario lacks.

Adaptive caps stop most runs early, and a bundle's plan may give a member far longer than it had. Such runs are made
again, for as long as the plan gives them, and added to the scenario's journal.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from satfolio_models.basics import SolverFacts
from satfolio_models.bundle import Bundle
from satfolio_models.evaluation.comparison import Entrant, Trial, column_of, missing_steps
from satfolio_models.tables.scenario import Scenario
from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Member, parse_member
from satfolio_server.catalog.solvers import External
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import InputError
from satfolio_server.formula.folders import formula_files
from satfolio_server.training.collection.caps import ListedCaps
from satfolio_server.training.collection.collector import Collection, CollectionSpec, FixedPlan, Tally
from satfolio_server.training.collection.formula_files import find_formulas, noted_paths
from satfolio_server.training.collection.journal import Journal
from satfolio_server.training.collection.tabulation import tabulate

_CEILINGS = (1 / 64, 1 / 16, 1 / 4, 1, 1, 1, 1)
"""The longest run in each round, as a share of the cutoff.

Short runs come first, because an early answer makes the rest of a plan needless. The last rounds are for plans that
changed when a run gave up, or when a transform turned out to take longer.
"""
_MARGIN = 1.1
"""A run is made somewhat longer than a plan needs, so that a small shift in the plan does not repeat it."""


def entrant(name: str, bundle: Bundle, settings: Settings) -> Entrant:
    members = (_member(facts, settings) for facts in bundle.portfolio.solvers)
    return Entrant(name, bundle, [member.name for member in members if member and member.missing_package])


class MissingRuns:
    def __init__(
        self, entrants: Sequence[Entrant], scenario: Scenario, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self.tally = Tally()
        self._entrants = entrants
        self._scenario = scenario
        self._settings = settings
        self._say = say

    async def make(self, folder: Path, given_paths: list[Path] | None) -> None:
        """The formulas are looked for in `given_paths`, or else where `collect` last saw them."""
        candidates = formula_files(given_paths, [folder]) if given_paths else noted_paths(folder).values()
        if not self._are_any():
            return
        files = find_formulas(set(self._scenario.digests), candidates)
        if given_paths and not files:
            raise InputError(f"none of the files that --formulas names is one of the formulas in {folder}")
        if absent := len(self._scenario) - len(files):
            self._say(f"warning: {absent} of the formulas were not found; --formulas says where they are")
        if not files:
            return
        members = self._members()
        groups = {step.name for e in self._entrants for step in e.bundle.portfolio.steps if step.name in GROUPS}
        # The files are the very ones that `collect` accepted, whether or not it had --relaxed.
        spec = CollectionSpec(folder, members, [GROUPS[name] for name in GROUPS if name in groups], relaxed=True)
        with Journal(folder) as journal:
            collection = Collection(spec, journal, self._say)
            self.tally = collection.tally
            async with collection.running(self._settings):
                for ceiling in (0, *_CEILINGS):  # First the features alone, since the plans depend on them.
                    if not await self._round(collection, files, ceiling):
                        break

    def _are_any(self) -> bool:
        scenario = self._scenario
        for entrant in self._entrants:
            needed = (facts for facts in entrant.bundle.portfolio.solvers if facts.name not in entrant.left_out)
            if missing_steps(entrant.bundle, scenario) or any(column_of(facts, scenario) is None for facts in needed):
                return True
        return any(outcome.is_uncertain for entrant in self._entrants for outcome in Trial(entrant, scenario).outcomes)

    def _members(self) -> list[Member]:
        """Those that can run here: the scenario's under its own names, and the bundles' that it lacks."""
        members, names = [], set(self._scenario.solver_names)
        for facts in self._scenario.solvers:
            if (member := _member(facts, self._settings)) and not member.missing_package:
                if member.version() == facts.version:
                    members.append(member)
                else:  # Declaring the new version would take all its runs out of the scenario.
                    self._say(f"warning: {facts.name} has another version here; `collect` again to measure it")
        definitions = {facts.definition for facts in self._scenario.solvers}
        for facts in (facts for entrant in self._entrants for facts in entrant.bundle.portfolio.solvers):
            member = _member(facts, self._settings)
            if member and not member.missing_package and member.definition not in definitions:
                while member.name in names:  # The scenario has that name for another definition.
                    member = replace(member, name=f"{member.name}+")
                members.append(member)
                names.add(member.name)
                definitions.add(member.definition)
        return members

    async def _round(self, collection: Collection, files: dict[str, Path], ceiling: float) -> bool:
        """Returns whether a later round may have anything to do."""
        scenario, members = tabulate(collection.journal, self._scenario.name), collection.spec.solvers
        caps: dict[str, dict[str, float]] = defaultdict(dict)
        for entrant in self._entrants if ceiling else ():
            for row, facts, seconds in Trial(entrant, scenario).missing_runs():
                cap, of_formula = min(_MARGIN * seconds, ceiling * scenario.cutoff), caps[scenario.digests[row]]
                # Members with one definition share their runs, so it does not matter whose name is used.
                if name := next((member.name for member in members if member.definition == facts.definition), None):
                    of_formula[name] = max(of_formula.get(name, 0), cap)
        runs_before, plan = collection.tally.runs, FixedPlan(lambda digest: ListedCaps(scenario.cutoff, caps[digest]))
        for path in files.values():
            await collection.measure(path, plan)
        await collection.finish_started()
        return ceiling < 1 or collection.tally.runs > runs_before


def _member(facts: SolverFacts, settings: Settings) -> Member | None:
    """None if this installation does not know its solver or a transform."""
    if not facts.definition:
        return settings.members.get(facts.name)
    programs = {m.solver.name: m.solver for m in settings.configured if isinstance(m.solver, External)}
    try:
        return parse_member(facts.name, facts.definition, programs)
    except ValueError:
        return None
