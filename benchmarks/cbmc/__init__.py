"""CBMC with `satfolio-solver` against CBMC with Kissat."""
