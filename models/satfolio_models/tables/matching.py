"""Checks that a table covers the instances that it is joined to."""

import warnings
from collections.abc import Collection
from pathlib import Path

from satfolio_models.errors import DataError, DataWarning


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=2)


def check_coverage(path: Path, listed: Collection[str], instances: Collection[str]) -> None:
    """`listed` are the instances that the file names. No match at all is an error, and a partial one a warning."""
    in_file, wanted = set(listed), set(instances)
    absent = [instance for instance in instances if instance not in in_file]
    if len(absent) == len(instances):
        raise DataError(f"{path} names none of the instances, which look like {absent[0]!r}")
    if absent:
        warn(f"{path} has nothing on {len(absent)} of the {len(instances)} instances, such as {absent[0]!r}")
    if strangers := [instance for instance in listed if instance not in wanted]:
        warn(f"{path} names {len(strangers)} instances that have no runs, such as {strangers[0]!r}")
