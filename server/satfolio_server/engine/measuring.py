"""Computes feature groups on their own, for `explain` and `features`, after making the forms that they describe."""

import math
from collections.abc import Iterable

from satfolio_client.results import Stage
from satfolio_models.definitions import forms_in
from satfolio_server.catalog.features import GROUPS, Group
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.attempts import Attempts
from satfolio_server.engine.parsing import Input
from satfolio_server.engine.slices import FAILURES, run_slice
from satfolio_server.engine.trace import Trace
from satfolio_server.errors import UserError
from satfolio_server.formula.shape import Source
from satfolio_server.runtime.lease import CoreLease
from satfolio_server.runtime.runtime import Runtime
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Measured


async def measure_groups(
    groups: Iterable[str], seconds: float, attempts: Attempts, trace: Trace, lease: CoreLease
) -> dict[str, list[float]]:
    """The values of the groups that gave any, within so many seconds for all. The trace says why others did not."""
    values, is_made, deadline = {}, dict[str, bool](), trace.seconds + seconds
    for group in groups:
        for form in forms_in(GROUPS[group].form):
            if form not in is_made:
                left = max(0.0, deadline - trace.seconds)
                outcome = await run_slice(attempts.execution(form), left, lease, trace, Stage.FEATURES, form)
                is_made[form] = attempts.keep_form(form, outcome)
            if not is_made[form]:
                break
        else:
            if (left := deadline - trace.seconds) > 0:
                with attempts.measuring(group) as execution:
                    measured = await run_slice(execution, left, lease, trace, Stage.FEATURES, group)
                if isinstance(measured, Measured):
                    values[group] = measured.values
    return values


async def features_of(
    runtime: Runtime, settings: Settings, file: int, source: Source, groups: list[Group]
) -> tuple[dict[str, float], Trace, tuple[str, ...]]:
    """Values by name, and the formula's warnings. A group has no values if its transform does not apply."""
    trace, names = Trace(), [group.name for group in groups]
    with runtime.lease() as lease, Input(runtime, settings, file, source) as formula:
        shape = await formula.parse(trace, lease)
        with Attempts(runtime, formula.file, {}, Evidence()) as attempts:
            measured = await measure_groups(names, math.inf, attempts, trace, lease)
    if failed := next((step for step in trace.steps if step.name and step.end in FAILURES), None):
        raise UserError(f"the group {failed.name} failed: {failed.detail}")
    named = (zip(GROUPS[group].features, values, strict=True) for group, values in measured.items())
    return {name: value for pairs in named for name, value in pairs}, trace, shape.warnings
