"""A table of solver runs and features: one row for each instance."""

import enum
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.errors import DataError

FOLDS = 10
PENALTY = 10
"""An unsolved instance counts this many cutoffs (PAR10)."""


class RunStatus(enum.IntEnum):
    NOT_APPLICABLE = 0
    OK = 1
    TIMEOUT = 2
    MEMOUT = 3
    CRASH = 4
    OTHER = 5


class StepStatus(enum.IntEnum):
    UNKNOWN = 0
    OK = 1
    TIMEOUT = 2
    MEMOUT = 3
    CRASH = 4
    OTHER = 5
    PRESOLVED = 6


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    cutoff: float
    solvers: tuple[SolverFacts, ...]
    steps: tuple[FeatureStep, ...]
    """Each comes after those that it requires."""
    resumes: bool
    """Whether the runs are our own: solvers then continue after a pause, and failed runs have true times."""
    forms: tuple[str, ...]
    """Those whose transforms were measured."""
    instances: Array
    digests: Array
    """Of each formula's file, or '' if not known."""
    words: Array
    """Each formula's literals and clauses together, or 0 if not known."""
    runtime: Array
    """Time to the answer, or until the run was stopped or failed, transforms included. 0 if it was never made."""
    run_status: Array
    load_time: Array
    """The part of the runtime in which the solver loaded the formula; NaN if not known."""
    transform_cost: Array
    """By instance and form: the time of the form's last transform."""
    transform_status: Array
    """A `StepStatus`: PRESOLVED if the transform answered, and OTHER if it did not apply."""
    values: Array
    """The steps' features side by side; NaN where missing."""
    step_cost: Array
    """Without that of making the step's form."""
    step_status: Array
    answers: Array
    """SAT, UNSAT, or '' if not known."""
    classes: Array
    """What hierarchical models condition on, or '' if not known. Readers set it to the answers."""
    folds: Array

    @classmethod
    def blank(
        cls,
        name: str,
        cutoff: float,
        instances: Sequence[str],
        solvers: tuple[SolverFacts, ...],
        steps: tuple[FeatureStep, ...],
        resumes: bool,
        forms: tuple[str, ...] = (),
    ) -> Self:
        """For a reader to fill in."""
        rows = len(instances)
        return cls(
            name,
            cutoff,
            solvers,
            steps,
            resumes,
            forms,
            instances=np.array(instances, object),
            digests=np.full(rows, "", object),
            words=np.zeros(rows, np.int64),
            load_time=np.full((rows, len(solvers)), np.nan),
            transform_cost=np.zeros((rows, len(forms))),
            transform_status=np.zeros((rows, len(forms)), np.int8),
            runtime=np.zeros((rows, len(solvers))),
            run_status=np.zeros((rows, len(solvers)), np.int8),
            values=np.full((rows, sum(len(step.features) for step in steps)), np.nan),
            step_cost=np.zeros((rows, len(steps))),
            step_status=np.zeros((rows, len(steps)), np.int8),
            answers=np.full(rows, "", object),
            classes=np.full(rows, "", object),
            folds=1 + np.random.default_rng(0).permutation(rows) % FOLDS,
        )

    def __len__(self) -> int:
        return len(self.instances)

    def rows(self, chosen: Array) -> Self:
        return replace(self, **{name: array[chosen] for name, array in self._arrays().items()})

    def joined(self, other: Self) -> Self:
        """The other has the same cutoff, solvers, forms and steps."""
        arrays: dict[str, Any] = {name: np.concatenate([a, getattr(other, name)]) for name, a in self._arrays().items()}
        return replace(self, **arrays)

    def _arrays(self) -> dict[str, Any]:
        return {f.name: value for f in fields(self) if isinstance(value := getattr(self, f.name), np.ndarray)}

    def with_steps(self, names: Collection[str]) -> Self:
        kept = [column for column, step in enumerate(self.steps) if step.name in names]
        steps = tuple(self.steps[column] for column in kept)
        costs, statuses = self.step_cost[:, kept], self.step_status[:, kept]
        values = self.values[:, self.columns_of(steps)]
        return replace(self, steps=steps, values=values, step_cost=costs, step_status=statuses)

    def with_solvers(self, names: Collection[str]) -> Self:
        if unknown := set(names) - set(self.solver_names):
            raise DataError(f"the scenario has no solver {min(unknown)!r}; it has {', '.join(self.solver_names)}")
        return self.solver_columns([column for column, name in enumerate(self.solver_names) if name in names])

    def solver_columns(self, columns: list[int]) -> Self:
        runs = {name: getattr(self, name)[:, columns] for name in ("runtime", "run_status", "load_time")}
        return replace(self, solvers=tuple(self.solvers[column] for column in columns), **runs)

    @cached_property
    def solver_names(self) -> list[str]:
        return [solver.name for solver in self.solvers]

    @cached_property
    def feature_names(self) -> list[str]:
        return [feature for step in self.steps for feature in step.features]

    def columns_of(self, steps: Iterable[FeatureStep]) -> Array:
        return np.array([column for step in steps for column in self._columns[step.name]], np.intp)

    @cached_property
    def _columns(self) -> dict[str, range]:
        ends = np.cumsum([len(step.features) for step in self.steps])
        return {step.name: range(end - len(step.features), end) for step, end in zip(self.steps, ends, strict=True)}

    @cached_property
    def gives_values(self) -> Array:
        """By instance and step. Statuses mislead: some steps marked ok lack values, and some timeouts have them."""
        gives = self.step_status == StepStatus.OK
        for column, step in enumerate(self.steps):
            if step.features:
                gives[:, column] = np.isfinite(self.values[:, self.columns_of([step])]).any(1)
        return np.asarray(gives)

    @property
    def transform_seconds(self) -> Array:
        """By instance and member: the time of all its transforms."""
        uses = [[form in solver.forms for solver in self.solvers] for form in self.forms]
        return np.asarray(self.transform_cost @ np.reshape(uses, (len(self.forms), len(self.solvers))))

    @property
    def solved(self) -> Array:
        return np.asarray(self.run_status == RunStatus.OK)

    @property
    def solve_time(self) -> Array:
        """Infinite where a run did not solve."""
        return np.where(self.solved, self.runtime, np.inf)

    @property
    def unsolved_within(self) -> Array:
        """For runs that did not solve, a time within which they are known not to. 0 if nothing is known."""
        was_capped = np.isin(self.run_status, (RunStatus.TIMEOUT, RunStatus.NOT_APPLICABLE)) & self.resumes
        return np.where(was_capped, self.runtime, self.cutoff)

    @property
    def fail_time(self) -> Array:
        """When a run crashed or gave up. Infinite if it did not, or if the recorded time cannot be trusted."""
        failed = np.isin(self.run_status, (RunStatus.MEMOUT, RunStatus.CRASH, RunStatus.OTHER)) & self.resumes
        return np.where(failed, self.runtime, np.inf)

    def penalised(self, times: Array) -> Array:
        return np.where(times <= self.cutoff, times, PENALTY * self.cutoff)
