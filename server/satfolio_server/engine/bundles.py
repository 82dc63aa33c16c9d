"""Loads a bundle, and checks that this installation can follow it."""

from dataclasses import dataclass
from pathlib import Path

from satfolio_models.bundle import Bundle, decode_bundle, read_bundle_file
from satfolio_models.errors import DataError
from satfolio_server.configuration.settings import Settings
from satfolio_server.features.catalog import GROUPS

SHIPPED_BUNDLE = Path(__file__).parent.parent / "default.bundle"


@dataclass(frozen=True)
class Checked:
    bundle: Bundle
    content: bytes
    warnings: tuple[str, ...]


def load_bundle(path: Path | None, settings: Settings) -> Checked:
    """Without a path, the shipped one."""
    return check_bundle(read_bundle_file(path or SHIPPED_BUNDLE), str(path or SHIPPED_BUNDLE), settings)


def check_bundle(content: bytes, name: str, settings: Settings) -> Checked:
    bundle, warnings = decode_bundle(content, name), []
    for step in bundle.portfolio.steps:
        if step.name not in GROUPS or GROUPS[step.name].features != step.features:
            raise DataError(f"{name} needs the feature group {step.name!r}, which this satfolio does not compute")
    for trained in bundle.portfolio.solvers:
        if trained.name not in settings.solvers:
            raise DataError(f"{name} needs the solver {trained.name!r}; define it in the configuration file")
        if (version := settings.solvers[trained.name].version()) != trained.version and trained.version:
            warnings.append(f"the bundle was trained on {trained.name} {trained.version}, but this is {version}")
    return Checked(bundle, content, tuple(warnings))
