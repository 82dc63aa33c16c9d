"""The bundle file: a zip of `manifest.json` and raw little-endian arrays. It holds no code and no command."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from satfolio_models import migration
from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.bundle_checks import check_portfolio, checked_provenance
from satfolio_models.constants import Constants
from satfolio_models.errors import DataError
from satfolio_models.methods import METHODS
from satfolio_models.portfolio import KnownWork, LateSteps, Portfolio, Presolver
from satfolio_models.probes import check_probes, first_runs, predictions

FORMAT_VERSION = 2
MAX_BYTES = 256 << 20
# As Python objects, entries and JSON values take many times their size in the file.
_MOST_ENTRIES = 1000
_MOST_MANIFEST_VALUES = 1_000_000
_MOST_MANIFEST_BYTES = 64 << 20
_ENTRY_MARK = b"PK\x01\x02"
_MANIFEST = "manifest.json"
_ARRAY_TYPES = ("<f8", "<f4", "<i8", "<i4", "<i2", "|b1")


@dataclass(frozen=True)
class Bundle:
    portfolio: Portfolio
    digest: str
    trained_on: dict[str, Any]
    format: int


def encode_bundle(portfolio: Portfolio, probes: Array, trained_on: dict[str, Any]) -> bytes:
    """`probes` are feature vectors. Their predictions and plans are stored, and must come out the same on loading."""
    arrays = {f"selector/{name}": array for name, array in portfolio.selector.arrays().items()}
    arrays |= {"probes/values": probes, "probes/answers": predictions(portfolio, probes)}
    arrays = {name: np.asarray(array, array.dtype.newbyteorder("<")) for name, array in arrays.items()}
    manifest = {
        "format": FORMAT_VERSION,
        "method": portfolio.selector.method,
        "trained_on": trained_on,
        "cutoff": portfolio.cutoff,
        "solvers": [asdict(solver) for solver in portfolio.solvers],
        "presolvers": [asdict(presolver) for presolver in portfolio.presolvers],
        "steps": [asdict(step) for step in portfolio.steps],
        "feature_seconds": portfolio.feature_seconds,
        "backups": portfolio.backups,
        "load_rates": portfolio.load_rates,
        "known_work": [asdict(work) for work in portfolio.known_work],
        "late_steps": asdict(portfolio.late_steps),
        "constants": asdict(portfolio.constants),
        "plans": [first_runs(portfolio, values) for values in probes],
        "arrays": {name: {"type": array.dtype.str, "shape": array.shape} for name, array in arrays.items()},
    }
    contents = {name: array.tobytes() for name, array in arrays.items()}
    text = json.dumps(manifest | {"digest": _digest(manifest, contents)}, indent=1)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in ({_MANIFEST: text.encode()} | contents).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def read_bundle(path: Path) -> Bundle:
    return decode_bundle(read_bundle_file(path), str(path))


def read_bundle_file(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise DataError(f"{path} is larger than a bundle's limit of {MAX_BYTES >> 20} MiB")
    return content


def decode_bundle(content: bytes, name: str) -> Bundle:
    try:
        if content.count(_ENTRY_MARK) > _MOST_ENTRIES:
            raise DataError(f"it holds more than {_MOST_ENTRIES} files, so it is not a bundle")
        with zipfile.ZipFile(io.BytesIO(content)) as archive, np.errstate(all="ignore"):
            return _decode(archive)
    except DataError as error:
        raise DataError(f"{name}: {error!s:.300}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise DataError(f"{name} is not a bundle, or is damaged or half copied: {error!s:.300}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DataError(f"{name} is not a well-formed bundle: {error!r:.300}") from None


def _decode(archive: zipfile.ZipFile) -> Bundle:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise DataError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    manifest = _read_manifest(archive)
    if manifest["format"] not in (1, FORMAT_VERSION):
        raise DataError(f"its format {manifest['format']} needs a newer satfolio")
    if manifest["method"] not in METHODS:
        raise DataError(f"its method {manifest['method']!r} needs a newer satfolio")
    digest = manifest.pop("digest")
    contents = {name: _unpack(archive, name) for name in manifest["arrays"]}
    if digest != _digest(manifest, contents):
        raise DataError("its digest does not match its content")
    arrays = {name: _array(contents[name], **layout) for name, layout in manifest["arrays"].items()}
    if manifest["format"] == 1:
        manifest = migration.manifest_of_format_1(manifest)
        arrays = {migration.RENAMED_ARRAYS.get(name, name): array for name, array in arrays.items()}
    constants = Constants(**{constant.name: manifest["constants"][constant.name] for constant in fields(Constants)})
    selector_arrays = {name.removeprefix("selector/"): a for name, a in arrays.items() if name.startswith("selector/")}
    portfolio = Portfolio(
        cutoff=manifest["cutoff"],
        solvers=tuple(SolverFacts(**solver) for solver in manifest["solvers"]),
        presolvers=tuple(Presolver(**presolver) for presolver in manifest["presolvers"]),
        steps=tuple(
            FeatureStep(s["name"], tuple(s["features"]), tuple(s["requires"]), s["form"]) for s in manifest["steps"]
        ),
        feature_seconds=manifest["feature_seconds"],
        backups=tuple(manifest["backups"]),
        selector=METHODS[manifest["method"]].load_selector().from_arrays(selector_arrays, constants),
        load_rates=tuple(manifest["load_rates"]),
        known_work=tuple(KnownWork(**work) for work in manifest["known_work"]),
        late_steps=LateSteps(**manifest["late_steps"]),
        constants=constants,
    )
    check_portfolio(portfolio)
    check_probes(portfolio, arrays["probes/values"], arrays["probes/answers"], manifest["plans"])
    return Bundle(portfolio, digest, checked_provenance(manifest["trained_on"], portfolio), manifest["format"])


def _read_manifest(archive: zipfile.ZipFile) -> Any:
    if archive.getinfo(_MANIFEST).file_size <= _MOST_MANIFEST_BYTES:
        text = _unpack(archive, _MANIFEST)
        if sum(map(text.count, b",[{")) <= _MOST_MANIFEST_VALUES:
            return json.loads(text)
    raise DataError(
        f"its manifest is past the limit of {_MOST_MANIFEST_BYTES >> 20} MiB or {_MOST_MANIFEST_VALUES} values"
    )


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    """zipfile bounds what it unpacks only if it is asked for a number of bytes, and only for deflate."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataError(f"its {name} is not compressed with deflate")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _array(content: bytes, type: str, shape: list[int]) -> Array:
    if type not in _ARRAY_TYPES:
        raise DataError(f"it holds an array of the unknown type {type!r}")
    return np.frombuffer(content, type).reshape(shape)


def _digest(manifest: dict[str, Any], contents: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode())
    for name in sorted(contents):
        digest.update(contents[name])
    return digest.hexdigest()
