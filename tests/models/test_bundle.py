import json
import math
import zipfile
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from satfolio_models import bundle, plans
from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.bundle import read_bundle
from satfolio_models.bundle_checks import check_portfolio
from satfolio_models.errors import DataError
from satfolio_models.hardness.model import HardnessModels
from satfolio_server.configuration.settings import Settings
from satfolio_server.engine.bundles import load_bundle
from tests.support.portfolios import ranked_portfolio, write_bundle

PORTFOLIO = ranked_portfolio(["glucose", "kissat"], presolvers=[("kissat", 0.5)])


@pytest.fixture
def path(tmp_path):
    return write_bundle(tmp_path / "test.bundle", PORTFOLIO)


def edit_manifest(path, **changes):
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents["manifest.json"] = json.dumps(json.loads(contents["manifest.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def test_a_bundle_reads_back_and_is_reproducible(path, tmp_path):
    loaded = read_bundle(path).portfolio
    assert replace(loaded, selector=None) == replace(PORTFOLIO, selector=None)
    assert write_bundle(tmp_path / "again", loaded).read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("changes", "message"), [({"cutoff": 11}, "digest"), ({"format": 99}, "newer"), ({"method": "tarot"}, "newer")]
)
def test_an_edited_manifest_is_refused(path, changes, message):
    edit_manifest(path, **changes)
    with pytest.raises(DataError, match=message):
        read_bundle(path)


def test_damage_is_refused_or_harmless(path):
    whole, digest, random, refused = path.read_bytes(), read_bundle(path).digest, Random(7), 0
    for trial in range(300):
        damaged = bytearray(whole)
        damaged[random.randrange(len(whole))] ^= 1 << random.randrange(8)
        path.write_bytes(damaged if trial % 5 else whole[: random.randrange(len(whole))])
        try:
            assert read_bundle(path).digest == digest
        except DataError:
            refused += 1
    assert refused > 150


def test_probes_notice_that_the_code_predicts_differently(path, monkeypatch):
    predict = HardnessModels.predict
    monkeypatch.setattr(HardnessModels, "predict", lambda *arguments: predict(*arguments) + 0.01)
    with pytest.raises(DataError, match="known answers"):
        read_bundle(path)


def test_probes_notice_that_the_code_plans_differently(path, monkeypatch):
    choose = plans.next_action
    monkeypatch.setattr(plans, "next_action", lambda portfolio, state: choose(replace(portfolio, presolvers=()), state))
    with pytest.raises(DataError, match="known plans"):
        read_bundle(path)


def test_a_bundle_keeps_its_own_constants(tmp_path):
    constants = replace(PORTFOLIO.constants, presolver_share=0.01)
    assert (
        read_bundle(write_bundle(tmp_path / "b", replace(PORTFOLIO, constants=constants))).portfolio.constants
        == constants
    )


def test_a_portfolio_without_a_backup_is_refused():
    with pytest.raises(DataError, match="no backup"):
        check_portfolio(replace(PORTFOLIO, backups=()))


def test_the_size_limit(path, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_BYTES", 100)
    with pytest.raises(DataError, match="limit"):
        read_bundle(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"constants": replace(PORTFOLIO.constants, feature_share=2)}, "feature_share is out of range"),
        ({"backups": ("march",)}, "'march' is not among"),
        ({"solvers": (SolverFacts("kissat"),) * 2}, "name of their own"),
        ({"feature_seconds": math.nan}, "nan as a time"),
        ({"steps": (replace(PORTFOLIO.steps[0], requires=("size",)),)}, "does not come before"),
        ({"selector": replace(PORTFOLIO.selector, subset=np.ones(1, bool))}, "'subset' has the wrong shape"),
    ],
)
def test_a_portfolio_that_cannot_be_followed_is_refused(tmp_path, changes, message):
    with pytest.raises(DataError, match=message):
        read_bundle(write_bundle(tmp_path / "b", replace(PORTFOLIO, **changes)))


def test_what_a_bundle_names_must_exist_here(tmp_path):
    def load(**changes):
        return load_bundle(write_bundle(tmp_path / "b", replace(PORTFOLIO, **changes)), Settings())

    assert "kissat 3.0" in load(solvers=(SolverFacts("glucose"), SolverFacts("kissat", "3.0"))).warnings[0]
    with pytest.raises(DataError, match="needs the solver 'march'"):
        load(solvers=(SolverFacts("march"), SolverFacts("kissat")), backups=("kissat",))
    with pytest.raises(DataError, match="feature group 'size'"):
        load(steps=(FeatureStep("size", tuple("abcde")),))
