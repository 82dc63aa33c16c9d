"""Saves a trained portfolio as a bundle, with probes from its training data."""

from pathlib import Path

import numpy as np

from satfolio_models.bundle import encode_bundle
from satfolio_models.files import replace_file
from satfolio_models.portfolio import Portfolio
from satfolio_models.tables.scenario import Scenario

_PROBES = 8


def save_bundle(portfolio: Portfolio, scenario: Scenario, path: Path, borrowed: int = 0) -> None:
    """`borrowed` of the scenario's formulas are not the user's own."""
    rows = np.unique(np.linspace(0, len(scenario) - 1, _PROBES).astype(int))
    probes = scenario.values[rows][:, scenario.columns_of(portfolio.steps)]
    trained_on = {
        "scenario": scenario.name,
        "formulas": scenario.instances.tolist(),
        "digests": scenario.digests.tolist(),
        "borrowed": borrowed,
    }
    replace_file(path, encode_bundle(portfolio, probes, trained_on))
