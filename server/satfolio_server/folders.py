"""Finds the formula files among the paths that a user gives."""

import os
from collections.abc import Iterable
from pathlib import Path

from satfolio_server.errors import InputError


def formula_files(paths: Iterable[Path], leave_out: Path | None = None) -> list[Path]:
    """Files as given, and everything in folders but hidden files and the folder to leave out."""
    files, skipped = [], leave_out and leave_out.resolve()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not path.is_dir():
            files.append(path)
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(
                name for name in subfolders if name[0] != "." and Path(folder, name).resolve() != skipped
            )
            files += [file for name in sorted(names) if name[0] != "." and (file := Path(folder, name)).is_file()]
    if not files:
        raise InputError("there are no files in that folder")
    return list(dict.fromkeys(files))
