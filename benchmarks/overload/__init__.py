"""Benchmarks of a daemon under more work than it can do."""
