"""Portfolios whose ranking a test dictates, and configurations with fake solvers."""

import json
import re
import sys
from pathlib import Path

import numpy as np

from satfolio_models.basics import FeatureStep, SolverFacts
from satfolio_models.bundle import encode_bundle
from satfolio_models.hardness.model import HardnessModels, Scaler
from satfolio_models.portfolio import Portfolio, Presolver
from satfolio_models.selectors.satzilla import SatzillaSelector
from satfolio_server.catalog.features import GROUPS

FAKE_SOLVER = Path(__file__).with_name("fake_solver.py")
MANNERS = re.findall(r'case "(\w+)"', FAKE_SOLVER.read_text())


def ranked_portfolio(
    ranking, presolvers=(), backups=None, groups=("size",), feature_seconds=5.0, cutoff=10.0, definitions=None
):
    """`definitions` are by name. A member without one must be built in or configured."""
    steps = tuple(FeatureStep(name, GROUPS[name].features, form=GROUPS[name].form) for name in groups)
    width = sum(len(step.features) for step in steps)
    models = HardnessModels(
        terms=np.zeros((1, 1, 2), np.int32),
        weights=np.arange(len(ranking), dtype=float)[:, None, None],
        classifier=np.zeros((width + 1, 1)),
        gates=np.zeros((len(ranking), width + 2, 1)),
    )
    return Portfolio(
        cutoff,
        tuple(SolverFacts(name, definition=(definitions or {}).get(name, "")) for name in ranking),
        tuple(Presolver(*presolver) for presolver in presolvers),
        steps,
        feature_seconds,
        tuple(backups or ranking),
        SatzillaSelector(Scaler.fit(np.zeros((2, width))), models, np.ones(len(ranking), bool), np.array([0.5])),
        load_rates=(0.0,) * len(ranking),
    )


def write_bundle(path, portfolio):
    probes = np.ones((1, sum(len(step.features) for step in portfolio.steps)))
    path.write_bytes(encode_bundle(portfolio, probes, {}))
    return path


def write_fake_config(folder, version="1"):
    """Defines one solver for each of the fake's manners, under that name."""
    tables = (
        f"[solvers.{manner}]\ncommand = {json.dumps([sys.executable, '-IS', str(FAKE_SOLVER), manner])}\n"
        f'version = "{version}"\n'
        for manner in MANNERS
    )
    (path := folder / "satfolio.toml").write_text("".join(tables))
    return path
