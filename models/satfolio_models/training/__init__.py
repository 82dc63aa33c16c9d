"""From a scenario to a portfolio."""
