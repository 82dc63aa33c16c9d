"""Tells formula files apart."""

import hashlib
from io import BufferedReader
from pathlib import Path

from satfolio_server.text.printing import printable


def digest_and_rewind(file: BufferedReader) -> str:
    digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
    file.seek(0)
    return digest


def instance_name(path: Path) -> str:
    return printable(f"{path.absolute().parent.name}/{path.name}")
