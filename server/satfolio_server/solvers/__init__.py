"""The solvers. `catalog.solvers` declares them and their parameters; the modules here run in workers."""
