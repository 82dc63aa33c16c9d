"""Reading, writing, elaborating and checking proofs of unsatisfiability. Nothing here knows a solver."""
