"""`history.json`: which bundles have served, newest first."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from satfolio_client.results import ServedBundle
from satfolio_models.files import replace_file
from satfolio_server.errors import UserError

FORMAT_VERSION = 1
SHIPPED, FILE, PUSHED = "shipped", "file", "pushed"
_FILE_NAME = "history.json"
_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class BundleIndex:
    entries: tuple[ServedBundle, ...] = ()
    """Without the shipped bundle, which served before them all."""
    file_digest: str | None = None
    """The digest of the file in the `bundle` setting, when it was last loaded."""


def write_index(folder: Path, index: BundleIndex) -> None:
    fields = {"format": FORMAT_VERSION, "file": index.file_digest, "bundles": list(map(vars, index.entries))}
    replace_file(folder / _FILE_NAME, json.dumps(fields | {"checksum": _checksum(fields)}, indent=1).encode())


def open_index(folder: Path) -> BundleIndex:
    """A new folder gets its index at once, so bundles without one are a sign of damage."""
    path = folder / _FILE_NAME
    if not path.exists() and not any(folder.glob("*.bundle")):
        write_index(folder, BundleIndex())
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT_VERSION:
            raise UserError(f"{path} has format {fields['format']}, which needs a newer satfolio")
        return _checked(fields)
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError) else f"{error!r:.200}"
        raise UserError(
            f"{path} is damaged ({cause}); restore its folder from a backup, "
            "or move everything out of that folder to start without its bundles"
        ) from None


def _checked(fields: dict[str, Any]) -> BundleIndex:
    """The first release wrote no checksum."""
    if "checksum" in fields and fields.pop("checksum") != _checksum(fields):
        raise ValueError("its checksum does not match")
    index = BundleIndex(tuple(ServedBundle(**entry) for entry in fields["bundles"]), fields["file"])
    for entry in index.entries:
        if not (_DIGEST.fullmatch(entry.digest) and entry.origin in (FILE, PUSHED) and 0 <= entry.since < 2**35):
            raise ValueError("an entry is malformed")
    if not isinstance(fields["bundles"], list) or not (index.file_digest is None or _DIGEST.fullmatch(fields["file"])):
        raise ValueError("a field is malformed")
    return index


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
