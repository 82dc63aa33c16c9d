"""Opens a formula file on this machine."""

from io import BufferedReader
from pathlib import Path

from satfolio_client.file_names import refusal_by_name
from satfolio_server.errors import InputError


def open_formula(path: Path) -> BufferedReader:
    if refusal := refusal_by_name(path.name):
        raise InputError(refusal)
    return path.open("rb")
