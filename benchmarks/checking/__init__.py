"""Proofs and their checking, against the verified LRAT checker of Lean."""
