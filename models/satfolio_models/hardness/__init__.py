"""Empirical hardness models, which predict runtimes. `model` predicts with numpy alone; the other modules fit."""
