"""The designs, programs and problems that the recipes start from. `inputs.csv` has each one's source and digest."""

import csv
import hashlib
import lzma
import os
import urllib.request
from pathlib import Path

SOURCES = {row["input"]: row for row in csv.DictReader(Path(__file__).with_name("inputs.csv").read_text().splitlines())}


class NoSourceError(Exception):
    pass


def read(name: str) -> bytes:
    """From the folder WORKLOAD_INPUTS, where it is kept packed. One that is not there yet is downloaded."""
    source, kept = SOURCES[name], Path(os.environ.get("WORKLOAD_INPUTS", "workload-inputs"), f"{name}.xz")
    if kept.exists():
        content = lzma.decompress(kept.read_bytes())
    elif source["repository"]:
        address = "https://raw.githubusercontent.com/{repository}/{commit}/{path}".format(**source)
        with urllib.request.urlopen(address) as reply:
            content = reply.read()
    else:
        raise NoSourceError(f"{kept} is missing, and has no public source")
    if hashlib.sha256(content).hexdigest() != source["sha256"]:
        raise ValueError(f"{name} does not have the digest that inputs.csv gives")
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(lzma.compress(content))
    return content
