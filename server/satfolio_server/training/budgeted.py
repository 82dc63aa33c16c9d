"""From formulas to a bundle within a time budget: measures for most of it, then trains and cross-validates."""

import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from satfolio_models.bundle import Bundle, read_bundle
from satfolio_models.errors import DataWarning
from satfolio_models.tables.loading import read_labels
from satfolio_models.tables.matching import check_coverage
from satfolio_models.tables.scenario import Scenario
from satfolio_models.training.borrowing import borrowed_count
from satfolio_models.training.workload import Recipe, tried_enough
from satfolio_server.catalog.members import Member, installed, member_named
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import SHIPPED_BUNDLE
from satfolio_server.engine.roster import members_of
from satfolio_server.errors import InputError
from satfolio_server.training.collection.budget import sample, spend
from satfolio_server.training.collection.collector import Collection
from satfolio_server.training.collection.formula_files import instance_name
from satfolio_server.training.collection.tabulation import shipped_scenario, tabulate
from satfolio_server.training.fitting import QUICK_FOLDS, Trainer

_FIXED_SECONDS, _SECONDS_A_FORMULA = 12, 0.04
"""What training, cross-validation and the report take, with room for a slower machine."""
_MOST_RESERVED_SHARE = 0.5


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    scenario: Scenario
    """The user's own formulas, in as many folds as there is time left to cross-validate."""
    recipe: Recipe


class BudgetedTraining:
    def __init__(self, budget: float, trainer: Trainer, settings: Settings, borrows: bool) -> None:
        """The budget counts from the start of this process. `borrows` adds shipped runs if formulas are few."""
        self.deadline = time.monotonic() + budget - _age_of_process()
        self._budget = budget
        self._trainer = trainer
        self._settings = settings
        self._shipped = read_bundle(SHIPPED_BUNDLE).portfolio
        self._lender = shipped_scenario() if borrows else None

    def members(self, names: list[str] | None, everything: bool) -> list[Member]:
        """By default the shipped bundle's and the configured ones. Most other presets are near copies of those."""
        shipped = members_of(self._shipped, self._settings.members, "the shipped bundle")
        usual = shipped | {member.name: member for member in self._settings.configured}
        known = self._settings.members | usual
        members = [member_named(name, known) for name in names or installed(known if everything else usual)]
        if not any(member.always_answers for member in members):
            raise InputError("--solvers needs a complete solver, such as kissat")
        return members

    async def measure(self, collection: Collection, files: list[Path]) -> None:
        self._check_tables([*map(instance_name, files), *collection.journal.formulas.values()])
        chosen = sample(files, self._trainer.seed)
        own = max(len(chosen), len(collection.journal.formulas))
        borrowed = borrowed_count(own // 2, len(self._lender)) if self._lender else 0
        reserve = min(_FIXED_SECONDS + _SECONDS_A_FORMULA * (own + borrowed), _MOST_RESERVED_SHARE * self._budget)
        await spend(collection, chosen, self._settings, self.deadline - reserve, self._shipped)
        collection.check_any_was_read(files)
        if not collection.journal.formulas:
            raise InputError("the budget ended before any formula was measured; give a longer one")

    def train(self, measured: Scenario, out: Path, keeps_all_members: bool) -> Trained:
        """Unless all are kept, a member that the shipped bundle lacks has to earn its place."""
        scenario = self._trainer.with_classes(measured.rows(tried_enough(measured)))
        if not scenario.solved.any():
            raise InputError("no formula was solved, so there is nothing to learn; give a longer --budget or --cutoff")
        lender = self._lender.rows(~np.isin(self._lender.digests, scenario.digests)) if self._lender else None
        recipe = Recipe(lender, scenario.solver_names if keeps_all_members else self._shipped.solver_names)
        started, prepared = time.monotonic(), recipe.prepare(scenario)
        bundle = self._trainer.fit(prepared, out, borrowed=len(prepared) - len(scenario))
        affordable = int((self.deadline - time.monotonic()) / (time.monotonic() - started)) - 1
        scenario = replace(scenario, folds=np.argsort(np.argsort(scenario.digests)))
        return Trained(bundle, self._trainer.with_folds(scenario, min(max(affordable, 2), QUICK_FOLDS)), recipe)

    def _check_tables(self, instances: list[str]) -> None:
        """A wrong file should be refused before the budget is spent. Its warnings come later, when it is used."""
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            for path in filter(None, (self._trainer.labels, self._trainer.instance_groups)):
                check_coverage(path, read_labels(path), instances)


def measured_by(collection: Collection) -> Scenario:
    """The journal may also hold members and groups that were not asked for this time."""
    spec = collection.spec
    scenario = tabulate(collection.journal, spec.folder.resolve().name)
    return scenario.with_solvers([s.name for s in spec.solvers]).with_steps([group.name for group in spec.groups])


def _age_of_process() -> float:
    """Imports take a second or so. The limit guards against a system clock that has been set since."""
    return min(max(0.0, time.time() - psutil.Process().create_time()), 5)
