"""The bundle file: a zip of `manifest.json` and raw little-endian arrays. It holds no code and no command."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.bundle_checks import check_portfolio, checked_provenance, rehearse
from satfolio_models.errors import DataError
from satfolio_models.methods import METHODS
from satfolio_models.portfolio import Portfolio
from satfolio_models.state import Role, Run

FORMAT_VERSION = 1
MAX_BYTES = 256 << 20
# As Python objects, entries and JSON values take many times their size in the file.
_MOST_ENTRIES = 1000
_MOST_MANIFEST_VALUES = 1_000_000
_MOST_MANIFEST_BYTES = 64 << 20
_MOST_PROBES = 64
_ENTRY_MARK = b"PK\x01\x02"
_MANIFEST = "manifest.json"
_ARRAY_TYPES = ("<f8", "<f4", "<i8", "<i4", "<i2", "|b1")


@dataclass(frozen=True)
class Bundle:
    portfolio: Portfolio
    digest: str
    trained_on: dict[str, Any]


def encode_bundle(portfolio: Portfolio, probes: Array, trained_on: dict[str, Any]) -> bytes:
    """`probes` are feature vectors. Their predictions are stored, and must come out the same on loading."""
    arrays = {f"selector/{name}": array for name, array in portfolio.selector.arrays().items()}
    arrays |= {"probes/values": probes, "probes/answers": _answer_probes(portfolio, probes)}
    arrays = {name: np.asarray(array, array.dtype.newbyteorder("<")) for name, array in arrays.items()}
    manifest = {
        "format": FORMAT_VERSION,
        "method": portfolio.selector.method,
        "trained_on": trained_on,
        "cutoff": portfolio.cutoff,
        "solvers": [asdict(solver) for solver in portfolio.solvers],
        "presolvers": [{"solver": run.solver, "seconds": run.until} for run in portfolio.presolvers],
        "steps": [asdict(step) for step in portfolio.steps],
        "feature_seconds": portfolio.feature_seconds,
        "backups": portfolio.backups,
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
    if manifest["format"] != FORMAT_VERSION:
        raise DataError(f"its format {manifest['format']} needs a newer satfolio")
    if manifest["method"] not in METHODS:
        raise DataError(f"its method {manifest['method']!r} needs a newer satfolio")
    digest = manifest.pop("digest")
    contents = {name: _unpack(archive, name) for name in manifest["arrays"]}
    if digest != _digest(manifest, contents):
        raise DataError("its digest does not match its content")
    arrays = {name: _array(contents[name], **layout) for name, layout in manifest["arrays"].items()}
    selector_arrays = {name.removeprefix("selector/"): a for name, a in arrays.items() if name.startswith("selector/")}
    portfolio = Portfolio(
        cutoff=manifest["cutoff"],
        solvers=tuple(SolverFacts(**solver) for solver in manifest["solvers"]),
        presolvers=tuple(Run(p["solver"], p["seconds"], Role.PRESOLVE) for p in manifest["presolvers"]),
        steps=tuple(FeatureStep(s["name"], tuple(s["features"]), tuple(s["requires"])) for s in manifest["steps"]),
        feature_seconds=manifest["feature_seconds"],
        backups=tuple(manifest["backups"]),
        selector=METHODS[manifest["method"]].load_selector().from_arrays(selector_arrays),
    )
    check_portfolio(portfolio)
    _check_probes(portfolio, arrays["probes/values"], arrays["probes/answers"])
    rehearse(portfolio, arrays["probes/values"][0])
    return Bundle(portfolio, digest, checked_provenance(manifest["trained_on"], portfolio))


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


def _check_probes(portfolio: Portfolio, probes: Array, expected: Array) -> None:
    width = sum(len(step.features) for step in portfolio.steps)
    if probes.shape[1:] != (width,) or expected.shape != (len(probes), len(portfolio.solvers)):
        raise DataError("its probes do not fit its features and solvers")
    if not 1 <= len(probes) <= _MOST_PROBES:
        raise DataError(f"it should have from 1 to {_MOST_PROBES} probes")
    if not np.allclose(_answer_probes(portfolio, probes), expected, rtol=1e-4):
        raise DataError("its model does not give the known answers to its probes")


def _array(content: bytes, type: str, shape: list[int]) -> Array:
    if type not in _ARRAY_TYPES:
        raise DataError(f"it holds an array of the unknown type {type!r}")
    return np.frombuffer(content, type).reshape(shape)


def _answer_probes(portfolio: Portfolio, probes: Array) -> Array:
    return np.array([portfolio.selector.forecast(values, portfolio.cutoff).seconds for values in probes])


def _digest(manifest: dict[str, Any], contents: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode())
    for name in sorted(contents):
        digest.update(contents[name])
    return digest.hexdigest()
