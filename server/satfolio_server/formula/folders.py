"""Finds the formula files among the paths that a user gives."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from satfolio_server.errors import InputError


def formula_files(paths: Iterable[Path], outputs: Iterable[Path] = ()) -> list[Path]:
    """Files as given, and everything in folders but what is hidden and our own `outputs`.

    A broken link or an unreadable folder is listed too, so that it gets an error like any file that cannot be read.
    """
    passed_over, files = set(map(_real, outputs)), list[Path]()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        files += _files_below(path, passed_over) if path.is_dir() else [path]
    if not files:
        raise InputError("there are no files there")
    return list(dict.fromkeys(files))


def _files_below(top: Path, passed_over: set[Path]) -> Iterator[Path]:
    """Reads each folder once. Links are followed last, so that a folder keeps its own name where it has one."""
    folders, visited = deque([top]), set[Path]()
    while folders:
        if (real := _real(folder := folders.popleft())) in visited:
            continue
        visited.add(real)
        try:
            entries = sorted(
                path for path in folder.iterdir() if path.name[0] != "." and _real(path) not in passed_over
            )
            subfolders = [path for path in entries if path.is_dir()]
        except OSError:
            yield folder
            continue
        yield from (path for path in entries if path.is_file() or not path.exists())
        folders.extendleft(path for path in reversed(subfolders) if not path.is_symlink())
        # A link to a folder above is a loop, and would also bring in everything beside `top`.
        folders.extend(path for path in subfolders if path.is_symlink() and not _real(top).is_relative_to(_real(path)))


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a link to itself."""
    return Path(os.path.realpath(path))
