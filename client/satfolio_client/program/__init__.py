"""`satfolio-solver`, which stands in for the Kissat or CaDiCaL program."""
