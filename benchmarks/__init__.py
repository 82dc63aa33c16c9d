"""Benchmarks. Run them from the repository as `python -m benchmarks.NAME`."""
