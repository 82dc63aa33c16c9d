"""Replays two bundles on the same recorded runs, and says how sure the difference between them is.

A replay may need more of a run than was recorded. Its time is then known only to lie between two bounds, and a bundle
is called faster only if it wins with its own slowest times against the other's fastest.
"""

import enum
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.bundle import Bundle
from satfolio_models.errors import DataError
from satfolio_models.evaluation.bootstrap import CONFIDENCE, paired_interval
from satfolio_models.evaluation.replay import Replay
from satfolio_models.tables.scenario import Scenario


class Verdict(enum.StrEnum):
    A_IS_FASTER = enum.auto()
    B_IS_FASTER = enum.auto()
    NO_CLEAR_DIFFERENCE = enum.auto()
    RUNS_ARE_MISSING = enum.auto()


@dataclass(frozen=True)
class Entrant:
    name: str
    bundle: Bundle
    left_out: Collection[str] = ()
    """Members that it is replayed without if the scenario lacks them, as a daemon without their packages would run."""


class Trial:
    """One bundle's replays on a scenario."""

    def __init__(self, entrant: Entrant, scenario: Scenario) -> None:
        self.entrant = entrant
        self.scenario = _with_names_of(entrant, scenario)
        self.outcomes = list(map(Replay(entrant.bundle.portfolio, self.scenario).outcome, range(len(scenario))))
        times = [(outcome.seconds, outcome.earliest, outcome.latest) for outcome in self.outcomes]
        self.seconds, self.earliest, self.latest = np.minimum(times, 2 * scenario.cutoff).T

    def missing_runs(self) -> Iterator[tuple[int, SolverFacts, float]]:
        """Each instance's row, a member, and how long it must run there, with its transforms, to settle the replay."""
        scenario = self.scenario
        for row, outcome in enumerate(self.outcomes):
            costs = dict(zip(scenario.forms, scenario.transform_cost[row].tolist(), strict=True))
            for attempt, seconds in outcome.past_cap.items():
                # A transform is measured by running any one member that uses it.
                if member := next((m for m in scenario.solvers if attempt in (m.name, *m.forms)), None):
                    chain = (*member.forms, member.name)
                    yield row, member, seconds + sum(costs.get(form, 0) for form in chain[: chain.index(attempt)])

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.entrant.name,
            "digest": self.entrant.bundle.digest,
            "solved": int((self.seconds < 2 * self.scenario.cutoff).sum()),
            "par2": float(self.seconds.mean()),
            "par2_bounds": (float(self.earliest.mean()), float(self.latest.mean())),
            "uncertain": sum(outcome.is_uncertain for outcome in self.outcomes),
            "trained_on": seen_in_training(self.entrant.bundle, self.scenario),
        }


def compare(first: Entrant, second: Entrant, scenario: Scenario) -> dict[str, Any]:
    """The difference is the second's PAR-2 less the first's, so it is negative if the second is faster."""
    a, b = Trial(first, scenario), Trial(second, scenario)
    best_for_b, worst_for_b = paired_interval(b.earliest - a.latest), paired_interval(b.latest - a.earliest)
    interval, verdict = None, Verdict.NO_CLEAR_DIFFERENCE
    if best_for_b and worst_for_b:
        interval = best_for_b[0], worst_for_b[1]
        if interval[1] < 0:
            verdict = Verdict.B_IS_FASTER
        elif interval[0] > 0:
            verdict = Verdict.A_IS_FASTER
        elif best_for_b[1] < 0 or worst_for_b[0] > 0:
            verdict = Verdict.RUNS_ARE_MISSING
    return {
        "scenario": scenario.name,
        "instances": len(scenario),
        "cutoff": scenario.cutoff,
        "a": a.summary(),
        "b": b.summary(),
        "difference": float((b.seconds - a.seconds).mean()),
        "confidence": CONFIDENCE,
        "interval": interval,
        "verdict": verdict,
        "faster": {Verdict.A_IS_FASTER: "a", Verdict.B_IS_FASTER: "b"}.get(verdict),
        "warnings": [*_warnings(a), *_warnings(b)],
    }


def column_of(member: SolverFacts, scenario: Scenario) -> int | None:
    """Members are matched by their definitions where both sides have one, and else by their names."""
    matches = [
        column
        for column, other in enumerate(scenario.solvers)
        if (
            other.definition == member.definition
            if other.definition and member.definition
            else other.name == member.name
        )
    ]
    return max(matches, key=lambda column: scenario.solver_names[column] == member.name, default=None)


def missing_steps(bundle: Bundle, scenario: Scenario) -> list[FeatureStep]:
    measured = {(step.name, step.features) for step in scenario.steps}
    return [step for step in bundle.portfolio.steps if (step.name, step.features) not in measured]


def seen_in_training(bundle: Bundle, scenario: Scenario) -> int:
    """Counts formulas by their digests where both sides have one, and else by their names."""
    names = bundle.trained_on.get("formulas", [])
    digests = bundle.trained_on.get("digests") or [""] * len(names)
    all_names, all_digests = set(names), set(digests)
    only_named = {name for name, digest in zip(names, digests, strict=False) if not digest}
    return sum(
        digest in all_digests or name in only_named if digest else name in all_names
        for name, digest in zip(scenario.instances, scenario.digests, strict=True)
    )


def _with_names_of(entrant: Entrant, scenario: Scenario) -> Scenario:
    """The bundle's members under the bundle's names, and then the scenario's others, which remain a last resort."""
    found = {member.name: column_of(member, scenario) for member in entrant.bundle.portfolio.solvers}
    lacking = {
        "solvers": [name for name, column in found.items() if column is None and name not in entrant.left_out],
        "groups": [step.name for step in missing_steps(entrant.bundle, scenario)],
    }
    if options := " ".join(f"--{option} {','.join(names)}" for option, names in lacking.items() if names):
        raise DataError(
            f"{entrant.name} needs solvers or features that {scenario.name} has no runs of; "
            f"name its formulas with --formulas, or add the runs with `satfolio collect {options}`"
        )
    columns = {name: column for name, column in found.items() if column is not None}
    columns |= {name: column for column, name in enumerate(scenario.solver_names) if name not in found}
    chosen = scenario.solver_columns(list(columns.values()))
    return replace(chosen, solvers=tuple(replace(s, name=n) for n, s in zip(columns, chosen.solvers, strict=True)))


def _warnings(trial: Trial) -> Iterator[str]:
    name, portfolio, scenario = trial.entrant.name, trial.entrant.bundle.portfolio, trial.scenario
    if seen := seen_in_training(trial.entrant.bundle, scenario):
        yield f"{name} was trained on {seen} of these {len(scenario)} formulas, which flatters it."
    if portfolio.cutoff != scenario.cutoff:
        yield (
            f"{name} was trained with a cutoff of {portfolio.cutoff:g} s, "
            f"and is replayed as for requests with a timeout of {scenario.cutoff:g} s."
        )
    measured = {solver.name: solver.version for solver in scenario.solvers}
    for solver in portfolio.solvers:
        if solver.name not in measured:
            yield f"{name} is replayed without {solver.name}, whose package is not installed."
        elif solver.version and measured[solver.name] not in ("", solver.version):
            yield f"{name} was trained on {solver.name} {solver.version}, but the runs are of {measured[solver.name]}."
