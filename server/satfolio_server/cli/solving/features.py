"""`satfolio features`."""

import asyncio
from argparse import Namespace

from satfolio_server.catalog.features import Group, groups_named
from satfolio_server.cli.solving.local import local_runtime
from satfolio_server.cli.terminal import open_input, print_table, to_json, warn
from satfolio_server.configuration.settings import Settings
from satfolio_server.formula.shape import Source


def run(arguments: Namespace, settings: Settings) -> int:
    groups = groups_named(arguments.groups)
    with open_input(arguments.file) as file:
        values, seconds = asyncio.run(_compute(file.fileno(), Source(relaxed=arguments.relaxed), groups, settings))
    if arguments.json:
        print(to_json({"features": values, "seconds": seconds}))
    else:
        print_table([(g.name, name, f"{values[name]:.7g}") for g in groups for name in g.features if name in values])
    return 0


async def _compute(
    file: int, source: Source, groups: list[Group], settings: Settings
) -> tuple[dict[str, float], dict[str, float]]:
    async with local_runtime(settings) as runtime:
        # Imported only now, while the launcher warms up.
        from satfolio_server.engine.measuring import features_of

        await runtime.ready()
        values, trace, warnings = await features_of(runtime, settings, file, source, groups)
    warn(warnings)
    return values, {step.name or step.stage.name.lower(): step.seconds for step in trace.steps}
