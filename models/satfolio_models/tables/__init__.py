"""Measured runs and features, and their file formats."""
