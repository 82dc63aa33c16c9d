"""`satfolio features`."""

import asyncio
import math
from argparse import Namespace

from satfolio_server.cli.solving.local import local_runtime
from satfolio_server.cli.terminal import open_input, print_table, to_json, warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.errors import UserError
from satfolio_server.features.catalog import Group, groups_named
from satfolio_server.formula.shape import Source


def run(arguments: Namespace, settings: Settings) -> int:
    groups = groups_named(arguments.groups)
    with open_input(arguments.file) as file:
        values, seconds = asyncio.run(_compute(file.fileno(), Source(relaxed=arguments.relaxed), groups, settings))
    if arguments.json:
        print(to_json({"features": values, "seconds": seconds}))
    else:
        print_table([(group.name, name, f"{values[name]:.7g}") for group in groups for name in group.features])
    return 0


async def _compute(
    file: int, source: Source, groups: list[Group], settings: Settings
) -> tuple[dict[str, float], dict[str, float]]:
    async with local_runtime(settings) as runtime:
        # Imported only now, while the launcher warms up.
        from satfolio_server.engine.request import Request, admitted
        from satfolio_server.engine.search import measure
        from satfolio_server.engine.trace import Trace

        values: dict[str, float] = {}
        trace, lease = Trace(), runtime.lease()
        await runtime.ready()
        async with admitted(runtime, settings, Request(file, source), trace, lease) as parsed:
            warn(parsed.shape.warnings)
            for group in groups:
                if not (measured := await measure(runtime, parsed, group.name, math.inf, trace, lease)):
                    raise UserError(f"the group {group.name} failed: {trace.steps[-1].detail}")
                values.update(zip(group.features, measured.values, strict=True))
    return values, {step.name or step.stage.name.lower(): step.seconds for step in trace.steps[1:]}
