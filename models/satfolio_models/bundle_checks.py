"""Checks that the policy can follow a portfolio. A bundle may come from anyone who can push one."""

from collections.abc import Iterable
from typing import Any

from satfolio_models.errors import DataError
from satfolio_models.portfolio import Portfolio
from satfolio_models.selectors.layouts import check_selector
from satfolio_models.selectors.neighbours import NeighbourSelector

_MOST_PARTS = 1000
"""Solvers, presolvers, backups or feature steps. The policy looks through them for every action."""
_SHORTEST_TIME, _LONGEST_TIME = 1e-12, 1e12
_LONGEST_DEFINITION = 2000


def check_portfolio(portfolio: Portfolio) -> None:
    if max(map(len, (portfolio.solvers, portfolio.presolvers, portfolio.backups, portfolio.steps))) > _MOST_PARTS:
        raise DataError(f"it has more than {_MOST_PARTS} solvers, presolvers, backups or feature groups")
    for seconds in (portfolio.cutoff, portfolio.feature_seconds):
        if not _SHORTEST_TIME <= seconds <= _LONGEST_TIME:
            raise DataError(f"it gives {seconds} as a time")
    late, presolvers = portfolio.late_steps, portfolio.presolvers
    amounts = (
        late.seconds,
        late.seconds_a_word,
        *portfolio.load_rates,
        *(work.seconds_a_unit for work in portfolio.known_work),
        *(n for p in presolvers for n in (p.seconds, p.loads)),
    )
    if not all(0 <= amount <= _LONGEST_TIME for amount in amounts):
        raise DataError("it gives a time that is out of range")
    if type(late.count) is not int or not 0 <= late.count < max(1, len(portfolio.steps)):
        raise DataError("its number of late feature groups is out of range")
    portfolio.constants.check()
    _check_solvers(portfolio)
    _check_steps(portfolio)
    check_selector(portfolio)


def checked_provenance(trained_on: dict[str, Any], portfolio: Portfolio) -> dict[str, Any]:
    """It may be empty. A selector that points to training formulas then gets blank names for them."""
    for key in ("formulas", "digests"):
        if not isinstance(texts := trained_on.get(key, []), list) or not _are_texts(texts):
            raise DataError(f"its training {key} are not a list of texts")
    if not isinstance(portfolio.selector, NeighbourSelector):
        return trained_on
    count = len(portfolio.selector.satisfiable)
    if len(names := trained_on.get("formulas") or [""] * count) != count:
        raise DataError(f"it names {len(names)} training formulas, but its model has {count}")
    # Replies carry these names, and can hold only valid UTF-8.
    return trained_on | {"formulas": [name.encode(errors="backslashreplace").decode() for name in names]}


def _check_solvers(portfolio: Portfolio) -> None:
    names = portfolio.solver_names
    if not _are_texts(names) or len(set(names)) < len(names):
        raise DataError("its solvers do not each have a name of their own")
    if len(portfolio.load_rates) != len(names):
        raise DataError("it does not have one load rate for each solver")
    definitions = [*(solver.definition for solver in portfolio.solvers), *(step.form for step in portfolio.steps)]
    if not _are_texts(definitions) or max(map(len, definitions), default=0) > _LONGEST_DEFINITION:
        raise DataError(f"a definition is not a text of at most {_LONGEST_DEFINITION} characters")
    if not portfolio.backups:
        raise DataError("it has no backup solver")
    for name in portfolio.backups:
        if name not in names:
            raise DataError(f"its backup {name!r} is not among its solvers")
    # A presolver needs no model. Where it is unknown, the policy runs a backup in its place.
    if not _are_texts(presolver.name for presolver in portfolio.presolvers):
        raise DataError("a presolver has no name")


def _check_steps(portfolio: Portfolio) -> None:
    earlier: set[str] = set()
    for step in portfolio.steps:
        if not _are_texts((step.name, *step.features)) or step.name in earlier:
            raise DataError("its feature groups do not each have a name of their own, and named features")
        if not earlier.issuperset(step.requires):
            raise DataError(f"its feature group {step.name!r} requires one that does not come before it")
        earlier.add(step.name)
    early = [feature for step in portfolio.early_steps for feature in step.features]
    if len(portfolio.known_work) > len(portfolio.solvers) or not all(
        work.name in portfolio.solver_names and work.feature in early for work in portfolio.known_work
    ):
        raise DataError("its known work is not of its solvers and early features")


def _are_texts(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)
