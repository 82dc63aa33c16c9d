"""How quickly each member's solver takes a formula in, which sets the shortest slice that is of any use."""

import numpy as np

from satfolio_models.tables.scenario import Scenario


def load_rates(scenario: Scenario) -> tuple[float, ...]:
    """In seconds a word, or 0 if no load was timed. Large formulas count most, as small ones show only fixed costs."""
    timed = np.isfinite(scenario.load_time) & (scenario.words > 0)[:, None]
    seconds, words = np.where(timed, scenario.load_time, 0).sum(0), scenario.words @ timed
    return tuple(float(f"{rate:.3g}") for rate in seconds / np.maximum(words, 1))
