"""Empirical hardness models. `model` predicts with numpy alone; the other modules fit."""
