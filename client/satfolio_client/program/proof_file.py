"""What the second argument means: the proof's format, and its compression."""

import contextlib
import importlib
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from satfolio_client.program.arguments import Arguments, UsageError

if TYPE_CHECKING:
    from satfolio_client.proofs import ProofTarget

_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_COMPRESSED = r"(\.(gz|bz2|xz|lzma|7z|zst))?$"


def proof_format(arguments: Arguments) -> str | None:
    """Callers pass the flags whether or not they name a proof, as Kissat and CaDiCaL allow."""
    if arguments.proof is None:
        return None
    is_lrat = re.search(rf"\.lrat{_COMPRESSED}", arguments.proof.lower()) if arguments.lrat is None else arguments.lrat
    is_binary = arguments.proof != "-" if arguments.binary is None else arguments.binary
    return "binary-" * is_binary + ("lrat" if is_lrat else "drat")


@contextlib.contextmanager
def proof_target(arguments: Arguments) -> Iterator["ProofTarget | None"]:
    name = arguments.proof or ""
    suffix = os.path.splitext(name)[1]
    if os.path.isfile(name) and not arguments.force and _looks_like_a_formula(name):
        raise UsageError(f"the proof would overwrite {name!r}, which looks like a formula; --force allows that")
    if suffix in (".lzma", ".7z", ".zst"):
        raise UsageError(f"a proof can be compressed only as {', '.join(_COMPRESSORS)}")
    if suffix not in _COMPRESSORS:
        yield arguments.proof
    elif os.path.exists(name) and os.path.exists(arguments.file) and os.path.samefile(name, arguments.file):
        raise UsageError("the proof would overwrite the formula")
    else:
        with importlib.import_module(_COMPRESSORS[suffix]).open(name, "wb") as file:
            yield file


def _looks_like_a_formula(name: str) -> bool:
    """As after `satfolio-solver *.cnf`."""
    with open(name, "rb") as file:
        has_header = re.search(rb"(?m)^p cnf ", file.read(1 << 16))
    return bool(has_header or re.search(rf"\.(cnf|dimacs){_COMPRESSED}", name.lower()))
