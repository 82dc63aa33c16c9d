"""Finds the formula files among the paths that a user gives."""

import os
from collections.abc import Iterable
from pathlib import Path

from satfolio_server.errors import InputError


def formula_files(paths: Iterable[Path], outputs: Iterable[Path] = ()) -> list[Path]:
    """Files as given, and everything in folders but what is hidden and what we write ourselves."""
    ours = {path.resolve() for path in outputs}

    def entries(folder: str, names: list[str]) -> list[Path]:
        named = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        return [path for path in named if path.resolve() not in ours]

    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            files.append(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = [subfolder.name for subfolder in entries(folder, subfolders)]
            files += filter(Path.is_file, entries(folder, names))
    if not files:
        raise InputError("there are no files there")
    return list(dict.fromkeys(files))
