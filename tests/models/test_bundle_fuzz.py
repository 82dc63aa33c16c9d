"""Whatever the bundle reader is given, it refuses it or returns a bundle that the policy can follow.

For a longer run: FUZZ_TRIALS=2000 pytest -s tests/models/test_bundle_fuzz.py
"""

import contextlib
import copy
import io
import itertools
import json
import math
import os
import resource
import struct
import tracemalloc
import zipfile
from dataclasses import replace
from random import Random

import numpy as np
import psutil
import pytest

from satfolio_models import bundle
from satfolio_models.bundle import decode_bundle, encode_bundle
from satfolio_models.constants import Constants
from satfolio_models.errors import DataError
from satfolio_models.evaluation.comparison import seen_in_training
from satfolio_models.methods import METHODS
from satfolio_models.plans import Outcomes, unfold
from satfolio_models.portfolio import Presolver
from satfolio_models.state import SearchState
from tests.support.scenarios import synthetic

TRIALS = int(os.environ.get("FUZZ_TRIALS", 120))
SCENARIO = synthetic(rows=40, rough=True)
ODD_NUMBERS = [0, 1, -1, 2, 0.5, 1e-9, 1e-40, 5e-324, 1e11, 1e38, 1e308, 2**31 - 1, math.inf, -math.inf, math.nan]
ODD_VALUES = [*ODD_NUMBERS, 10**400, None, True, False, "", "s01", "cheap", "\ud800", "<f4", "<i4", [], {}, [[]], ["x"]]
LONGEST_PLAN = 500


@pytest.fixture(scope="module", params=METHODS)
def original(request):
    portfolio = METHODS[request.param].load_trainer()(SCENARIO)
    portfolio = replace(portfolio, presolvers=(Presolver("s01", 0.1),))
    probes = SCENARIO.values[:2, SCENARIO.columns_of(portfolio.steps)]
    return encode_bundle(portfolio, probes, {"formulas": SCENARIO.instances.tolist(), "digests": []})


@pytest.fixture(autouse=True)
def bounded_memory():
    """It binds the reader, and also `sealed`, which runs selectors that nothing has checked."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + (256 << 20), limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, limits)


def opened(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        del manifest["digest"]
        layouts = manifest.pop("arrays").items()
        return manifest, {name: bundle._array(archive.read(name), **layout).copy() for name, layout in layouts}


def zipped(contents, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def sealed(manifest, arrays, edit=lambda manifest: None):
    """With the right digest, and the right answers to the probes if the selector gives any."""
    with contextlib.suppress(Exception), np.errstate(all="ignore"):
        own = {name.removeprefix("selector/"): array for name, array in arrays.items()}
        selector = METHODS[manifest["method"]].load_selector().from_arrays(own, Constants(**manifest["constants"]))
        answers = [selector.forecast(values, manifest["cutoff"]).seconds for values in arrays["probes/values"]]
        arrays = arrays | {"probes/answers": np.array(answers, float)}
    manifest = manifest | {"plans": []}  # Or few mutants that change a plan would get past the probes.
    layouts = {name: {"type": array.dtype.str, "shape": list(array.shape)} for name, array in arrays.items()}
    edit(manifest := copy.deepcopy(manifest) | {"arrays": layouts})
    contents = {name: array.tobytes() for name, array in arrays.items()}
    return zipped({"manifest.json": json.dumps(manifest | {"digest": bundle._digest(manifest, contents)})} | contents)


def mutate_bytes(content, random):
    content = bytearray(content)
    for _ in range(random.randint(1, 3)):
        at = random.choice([random.randrange(len(content)), -random.randrange(1, 1200)])  # The directory is last.
        content[at : at + random.choice([0, 1, 1, 1, 4])] = random.randbytes(random.choice([0, 1, 1, 1, 4]))
    return bytes(content)


def mutate_manifest(content, random):
    def edit(parent):
        while True:
            key = random.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not (isinstance(parent[key], dict | list) and parent[key] and random.random() < 0.8):
                break
            parent = parent[key]
        if (luck := random.random()) < 0.1:
            del parent[key]
        elif luck < 0.2 and isinstance(parent, list):
            parent.insert(0, parent[key])
        else:
            parent[key] = copy.deepcopy(random.choice(ODD_VALUES))

    return sealed(*opened(content), edit)


def mutate_arrays(content, random):
    manifest, arrays = opened(content)
    for name in random.sample(list(arrays), random.choice([1, 1, 2])):
        array, luck = arrays[name], random.random()
        with np.errstate(all="ignore"):
            if luck < 0.7:
                start, value = random.randrange(array.size), random.choice([*ODD_NUMBERS, *array.ravel()[-9:]])
                places = random.choice([slice(start, start + 1), slice(start, None), slice(None)])
                array.ravel()[places] = np.array(value).astype(array.dtype)
            elif luck < 0.8:
                arrays[name] = array.astype(random.choice(bundle._ARRAY_TYPES))
            else:
                shapes = [array[:0], array[:1], array[..., :1], array[1:], array[::-1], array[None], array.T]
                arrays[name] = random.choice([*shapes, np.concatenate([array, array])])
    return sealed(manifest, arrays)


def follow(loaded, probe):
    """As `solve`, `explain` and `bundle compare` do."""
    portfolio = loaded.portfolio
    assert portfolio.backups[0] in portfolio.solver_names
    seen_in_training(loaded, SCENARIO)
    for values in (probe, probe * np.nan, -1e300 * probe, None):
        parts = np.split(probe if values is None else values, np.cumsum([len(s.features) for s in portfolio.steps]))
        found = {s.name: (0.01, None if values is None else p) for s, p in zip(portfolio.steps, parts, strict=False)}
        state = SearchState(
            {s.name: replace(s, complete=s.name != "s01") for s in portfolio.solvers}, 4 * portfolio.cutoff
        )
        plan = list(itertools.islice(unfold(portfolio, state, Outcomes(found.__getitem__)), LONGEST_PLAN))
        assert len(plan) < LONGEST_PLAN and all(step.seconds >= 0 for step in plan)
        assert state.elapsed == pytest.approx(state.timeout, rel=1e-3)
        if values is not None:
            forecast = portfolio.selector.forecast(values, state.timeout)
            assert (forecast.seconds > 0).all() and (forecast.chances is None or np.isfinite(forecast.chances).all())
            for similar in forecast.similar:
                loaded.trained_on["formulas"][similar.row].encode()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("mutate", [mutate_bytes, mutate_manifest, mutate_arrays])
def test_a_mutant_is_refused_or_can_be_followed(original, mutate):
    probe, followed = opened(original)[1]["probes/values"][0], 0
    for seed in range(TRIALS):
        try:
            follow(decode_bundle(mutate(original, Random(seed)), "mutant"), probe)
            followed += 1
        except DataError:
            pass
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    print(f"{followed} of {TRIALS} were followed")
    assert 0 < followed < TRIALS


def test_a_bundle_that_says_nothing_of_its_training_can_be_followed(original):
    manifest, arrays = opened(original)
    follow(decode_bundle(sealed(manifest | {"trained_on": {}}, arrays), "bundle"), arrays["probes/values"][0])


@pytest.mark.parametrize("original", ["neighbours"], indirect=True)
def test_a_cycle_in_a_tree_is_refused(original):
    manifest, arrays = opened(original)
    arrays["selector/children"][1] = 0
    with pytest.raises(DataError, match="cycle"):
        decode_bundle(sealed(manifest, arrays), "bundle")


def understated(compression):
    content = bytearray(zipped({"manifest.json": bytes(32 << 20)}, compression))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 100)
    return bytes(content)


BOMBS = {
    "deflate": lambda: understated(zipfile.ZIP_DEFLATED),
    "bzip2": lambda: understated(zipfile.ZIP_BZIP2),
    "values": lambda: zipped({"manifest.json": b"[%s[]]" % (b"[]," * 600_000)}, zipfile.ZIP_DEFLATED),
    "entries": lambda: zipped(dict.fromkeys(map(str, range(30_000)), b"")),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_in_little_memory(name):
    content = BOMBS[name]()
    tracemalloc.start()
    try:
        with pytest.raises(DataError):
            decode_bundle(content, "bomb")
        assert tracemalloc.get_traced_memory()[1] < 8 << 20
    finally:
        tracemalloc.stop()
