"""Transforms: each makes a formula that is satisfiable exactly if its input is, and a way back for assignments."""
