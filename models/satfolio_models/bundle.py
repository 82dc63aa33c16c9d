"""The bundle file: a zip of `manifest.json` and raw little-endian arrays. It holds no code and no command."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from satfolio_models.basics import Array, FeatureStep, SolverFacts
from satfolio_models.errors import DataError
from satfolio_models.methods import METHODS
from satfolio_models.portfolio import Portfolio
from satfolio_models.situation import Role, Run

FORMAT_VERSION = 1
MAX_BYTES = 256 << 20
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
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _decode(archive)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise DataError(f"{name} is not a bundle, or is damaged or half copied: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DataError(f"{name} is not a well-formed bundle: {error!r}") from None


def _decode(archive: zipfile.ZipFile) -> Bundle:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise DataError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT_VERSION:
        raise DataError(f"its format {manifest['format']} needs a newer satfolio")
    if manifest["method"] not in METHODS:
        raise DataError(f"its method {manifest['method']!r} needs a newer satfolio")
    digest = manifest.pop("digest")
    contents = {name: archive.read(name) for name in manifest["arrays"]}
    if digest != _digest(manifest, contents):
        raise DataError("its digest does not match its content")
    arrays = {name: _array(contents[name], **layout) for name, layout in manifest["arrays"].items()}
    selector_arrays = {name.removeprefix("selector/"): a for name, a in arrays.items() if name.startswith("selector/")}
    portfolio = Portfolio(
        cutoff=_seconds(manifest["cutoff"]),
        solvers=tuple(SolverFacts(**solver) for solver in manifest["solvers"]),
        presolvers=tuple(Run(p["solver"], _seconds(p["seconds"]), Role.PRESOLVE) for p in manifest["presolvers"]),
        steps=tuple(FeatureStep(s["name"], tuple(s["features"]), tuple(s["requires"])) for s in manifest["steps"]),
        feature_seconds=_seconds(manifest["feature_seconds"]),
        backups=tuple(manifest["backups"]),
        selector=METHODS[manifest["method"]].load_selector().from_arrays(selector_arrays),
    )
    probes, expected = arrays["probes/values"], arrays["probes/answers"]
    width = sum(len(step.features) for step in portfolio.steps)
    if probes.shape[1:] != (width,) or expected.shape != (max(1, len(probes)), len(portfolio.solvers)):
        raise DataError("its probes do not fit its features and solvers")
    if not np.allclose(_answer_probes(portfolio, probes), expected, rtol=1e-4):
        raise DataError("its model does not give the known answers to its probes")
    return Bundle(portfolio, digest, manifest["trained_on"])


def _array(content: bytes, type: str, shape: list[int]) -> Array:
    if type not in _ARRAY_TYPES:
        raise DataError(f"it holds an array of the unknown type {type!r}")
    return np.frombuffer(content, type).reshape(shape)


def _seconds(value: float) -> float:
    if not 0 < value < math.inf:
        raise DataError(f"it gives {value} as a time")
    return value


def _answer_probes(portfolio: Portfolio, probes: Array) -> Array:
    return np.array([portfolio.selector.forecast(values, portfolio.cutoff).seconds for values in probes])


def _digest(manifest: dict[str, Any], contents: dict[str, bytes]) -> str:
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode())
    for name in sorted(contents):
        digest.update(contents[name])
    return digest.hexdigest()
