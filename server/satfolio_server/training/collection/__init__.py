"""Measures solvers and features on formulas, and keeps the results as a scenario."""
