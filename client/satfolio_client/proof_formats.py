"""The names of the proof formats, and which one a request means."""

import os

from satfolio_client.errors import InvalidInput

PROOF_FORMATS = {"drat": 1, "lrat": 2, "binary-drat": 3, "binary-lrat": 4}
"""With their numbers in the wire contract."""


def chosen_format(name: str | None, target: object) -> str:
    """Unless one is named, LRAT for a path that ends in .lrat, and else DRAT."""
    if name is None:
        return "lrat" if isinstance(target, str | os.PathLike) and str(target).lower().endswith(".lrat") else "drat"
    if name not in PROOF_FORMATS:
        raise InvalidInput(f"there is no proof format {name!r}; there are {', '.join(PROOF_FORMATS)}")
    return name
