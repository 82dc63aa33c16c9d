"""Measures the chosen members on every formula, however long that takes."""

from pathlib import Path

from satfolio_server.catalog.members import Member, installed, member_named
from satfolio_server.configuration.settings import Settings
from satfolio_server.training.collection.caps import EvenCaps
from satfolio_server.training.collection.collector import Collection, FixedPlan


def members_named(names: list[str] | None, settings: Settings) -> list[Member]:
    """Without names, all that are installed."""
    return [member_named(name, settings.members) for name in names or installed(settings.members)]


async def collect(
    collection: Collection, files: list[Path], settings: Settings, adaptive: bool, patience: float | None
) -> None:
    caps = EvenCaps(collection.cutoff, patience or (collection.cutoff if adaptive else None))
    async with collection.running(settings):
        for path in files:
            await collection.measure(path, FixedPlan(lambda _: caps))
    collection.check_any_was_read(files)
