"""Loads a bundle, and checks that this installation can follow it."""

from pathlib import Path

from satfolio_models.bundle import Bundle, read_bundle
from satfolio_models.errors import DataError
from satfolio_server.features.catalog import GROUPS
from satfolio_server.settings import Settings

SHIPPED_BUNDLE = Path(__file__).parent.parent / "default.bundle"


def load_bundle(settings: Settings) -> tuple[Bundle, list[str]]:
    """The bundle, and warnings about it."""
    path = settings.bundle or SHIPPED_BUNDLE
    bundle, warnings = read_bundle(path), []
    for step in bundle.portfolio.steps:
        if step.name not in GROUPS or GROUPS[step.name].features != step.features:
            raise DataError(f"{path} needs the feature group {step.name!r}, which this satfolio does not compute")
    for trained in bundle.portfolio.solvers:
        if trained.name not in settings.solvers:
            raise DataError(f"{path} needs the solver {trained.name!r}; define it in the configuration file")
        if (version := settings.solvers[trained.name].version()) != trained.version and trained.version:
            warnings.append(f"the bundle was trained on {trained.name} {trained.version}, but this is {version}")
    return bundle, warnings
