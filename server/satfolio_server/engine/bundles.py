"""Loads a bundle, and checks that this installation can follow it."""

from dataclasses import dataclass
from pathlib import Path

from satfolio_models.bundle import Bundle, decode_bundle, read_bundle_file
from satfolio_models.errors import DataError
from satfolio_server.catalog.features import GROUPS
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.roster import members_of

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
        if step.name not in GROUPS or (GROUPS[step.name].features, GROUPS[step.name].form) != (
            step.features,
            step.form,
        ):
            raise DataError(f"{name} needs the feature group {step.name!r}, which this satfolio does not compute")
    members = members_of(bundle.portfolio, settings.members, name)
    for trained in bundle.portfolio.solvers:
        if package := members[trained.name].missing_package:
            warnings.append(f"{trained.name} is left out, because the package {package} is not installed")
        elif trained.version not in ("", version := members[trained.name].version()):
            warnings.append(f"the bundle was trained on {trained.name} {trained.version}, but this is {version}")
    return Checked(bundle, content, tuple(warnings))
