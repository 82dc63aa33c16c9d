"""Formulas: reading, storing, indexing and writing them, and checking assignments."""
