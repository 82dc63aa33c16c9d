"""Identifies formula files by their bytes, and finds a scenario's formulas again.

`paths.json` in the scenario's folder says where each formula was last seen. It is kept apart from the journal, which
can then be shared without telling of this machine's folders. It is only a hint: a file's digest is checked before use.
"""

import contextlib
import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from io import BufferedReader
from pathlib import Path

from satfolio_models.files import replace_file
from satfolio_models.tables.matching import warn
from satfolio_server.errors import InputError
from satfolio_server.text.printing import printable

_PATHS_FILE = "paths.json"
_PATHS_FORMAT = 1


def digest_and_rewind(file: BufferedReader) -> str:
    digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
    file.seek(0)
    return digest


def instance_name(path: Path) -> str:
    return printable(f"{path.absolute().parent.name}/{path.name}")


def note_paths(folder: Path, paths: Mapping[str, Path]) -> None:
    """`paths` are by digest. The caller holds the journal's lock."""
    known = {digest: str(path.absolute()) for digest, path in {**noted_paths(folder), **paths}.items()}
    replace_file(folder / _PATHS_FILE, json.dumps({"format": _PATHS_FORMAT, "paths": known}, indent=1).encode())


def noted_paths(folder: Path) -> dict[str, Path]:
    try:
        content = json.loads((file := folder / _PATHS_FILE).read_bytes())
        if content["format"] != _PATHS_FORMAT:
            raise InputError(f"{file} has format {content['format']}, which needs a newer satfolio")
        return {digest: Path(path) for digest, path in content["paths"].items()}
    except FileNotFoundError:
        return {}
    except (ValueError, LookupError, TypeError, AttributeError):
        warn(f"{file} is damaged, so the paths of formulas in it are not used")
        return {}


def find_formulas(digests: Collection[str], candidates: Iterable[Path]) -> dict[str, Path]:
    """The candidates that have these digests. One that has gone or cannot be read is passed over."""
    found = {}
    for path in candidates:
        with contextlib.suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    found[digest_and_rewind(file)] = path
    return {digest: path for digest, path in found.items() if digest in digests}
