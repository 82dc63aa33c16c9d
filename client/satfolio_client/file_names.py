"""What only a file's name can tell about its format."""

import re

_WCNF = re.compile(r"\.wcnf(\.(gz|bz2|xz|lzma|zst|zstd))?$", re.IGNORECASE)


def refusal_by_name(name: str) -> str | None:
    """WCNF has had no header since 2022, so a file with only soft clauses is also well-formed CNF."""
    return "by its name, this is WCNF (MaxSAT), not CNF; if it is CNF, rename it" if _WCNF.search(name) else None
